// Sends one streamed request with a maker's SDK: node send.cjs CLIENT < {url, key, aws, model, body}

const { readFileSync } = require("node:fs");
const { createRequire } = require("node:module");
const path = require("node:path");

const load = createRequire(path.join(__dirname, "../../deps/cloud-sdks/"));
const { url, key, aws, model, body } = JSON.parse(readFileSync(0, "utf8"));
const token = async () => key;
const googleClient = { getRequestHeaders: async () => new Headers({ authorization: `Bearer ${key}` }) };

function claude(client) {
  // What the Engine puts in the body for Vertex is for the SDK to add.
  const { anthropic_version: _version, ...request } = body;
  return client.messages.create({ ...request, model });
}

function bedrock(credentials) {
  const { AnthropicBedrockMantle } = load("@anthropic-ai/bedrock-sdk");
  return claude(
    new AnthropicBedrockMantle({ baseURL: `${url}/anthropic`, awsRegion: "eu-west-1", ...credentials }),
  );
}

function foundry(credentials) {
  const { AnthropicFoundry } = load("@anthropic-ai/foundry-sdk");
  return claude(new AnthropicFoundry({ baseURL: `${url}/anthropic/`, ...credentials }));
}

function azureOpenAi(credentials) {
  const { AzureOpenAI } = load("openai");
  const client = new AzureOpenAI({ baseURL: `${url}/openai/v1`, apiVersion: "preview", ...credentials });
  return client.responses.create({ ...body, model });
}

function vertexClaude() {
  const { AnthropicVertex } = load("@anthropic-ai/vertex-sdk");
  const place = { region: "global", projectId: "shop" };
  return claude(new AnthropicVertex({ baseURL: `${url}/v1`, authClient: googleClient, ...place }));
}

function vertexGemini() {
  const { GoogleGenAI } = load("@google/genai");
  const client = new GoogleGenAI({
    vertexai: true,
    project: "shop",
    location: "global",
    googleAuthOptions: { authClient: googleClient },
    httpOptions: { baseUrl: url, apiVersion: "v1" },
  });
  const { contents, generationConfig, ...rest } = body;
  return client.models.generateContentStream({ model, contents, config: { ...generationConfig, ...rest } });
}

const clients = {
  "bedrock-key": () => bedrock({ apiKey: key }),
  "bedrock-signed": () => bedrock(aws),
  "vertex-claude": vertexClaude,
  "vertex-gemini": vertexGemini,
  "azure-claude-key": () => foundry({ apiKey: key }),
  "azure-claude-token": () => foundry({ azureADTokenProvider: token }),
  "azure-openai-key": () => azureOpenAi({ apiKey: key }),
  "azure-openai-token": () => azureOpenAi({ azureADTokenProvider: token }),
};

async function main() {
  for await (const event of await clients[process.argv[2]]()) {
    console.log(JSON.stringify(event));
  }
}

main();
