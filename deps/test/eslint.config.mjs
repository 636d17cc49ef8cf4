// The rules for all JavaScript and TypeScript in the repository. It is here so that its imports resolve.

import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

export default defineConfig(
  js.configs.recommended,
  {
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
    rules: { "no-unused-vars": ["error", { ignoreRestSiblings: true }] },
  },
  {
    files: ["**/*.{ts,tsx,mts}"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: process.cwd() } },
    rules: { "@typescript-eslint/no-unused-vars": ["error", { varsIgnorePattern: "^_$" }] },
  },
  {
    // It is generated, and a schema's alternatives may overlap.
    files: ["sdk/typescript/src/types.ts"],
    rules: { "@typescript-eslint/no-redundant-type-constituents": "off" },
  },
);
