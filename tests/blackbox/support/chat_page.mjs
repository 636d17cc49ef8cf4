// Drives the example chat in Chromium. Each line of input is one action, and each line of output says how it went.

import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const require = createRequire(new URL("../../../examples/chat/", import.meta.url));
const { chromium } = require("playwright-core");

let browser, page;
/** All that the page has been sent, but for streams that were cut, and its own faults. */
const seen = { received: "", errors: [] };
/** The responses since the last reload, which may still be being read. */
let readings = [];

async function note(response) {
  const body = await response.text().catch(() => "");
  seen.received += JSON.stringify(response.headers()) + body;
}

const actions = {
  async open(executablePath, url) {
    browser = await chromium.launch({ executablePath, args: ["--disable-background-networking"] });
    page = await browser.newPage({ viewport: { width: 720, height: 560 } });
    page.on("pageerror", (error) => seen.errors.push(error.message));
    page.on("response", (response) => readings.push(note(response)));
    await page.goto(url);
  },
  async type(label, text) {
    await page.getByLabel(label).fill(text);
    await page.keyboard.press("Enter");
  },
  click: (name) => page.getByRole("button", { name }).click(),
  see: (selector, hasText) => page.locator(selector, { hasText }).first().waitFor(),
  texts: (selector) => page.locator(selector).allInnerTexts(),
  async reload() {
    readings = [];
    await page.reload();
  },
  screenshot: (path) => page.screenshot({ path }).then(() => null),
  seen: () => Promise.all(readings).then(() => seen),
};

for await (const line of createInterface({ input: process.stdin })) {
  const [action, ...parameters] = JSON.parse(line);
  const report = await actions[action](...parameters).then(
    (result) => ({ result }),
    async (error) => ({ error: `${error.message}\n${await page?.locator("body").innerText()}` }),
  );
  console.log(JSON.stringify(report));
}
await browser?.close();
