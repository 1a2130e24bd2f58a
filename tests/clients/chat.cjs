// Drives the gateway with a JavaScript client.
//
// Usage: chat.cjs openai|vercel|vercel-chat MODEL..., with OPENAI_BASE_URL and OPENAI_API_KEY set.

const assert = require("node:assert/strict");
const { z } = require("zod");

const Place = z.object({ city: z.string() });
const Trip = z.object({ season: z.enum(["spring", "autumn"]), stops: z.array(Place), note: z.string().nullable() });
const trip = { season: "spring", stops: [{ city: "Roma" }], note: null };
const weather = ({ city }) => `sunny in ${city}`;

function openai(model) {
  const { OpenAI } = require("openai");
  const { zodFunction, zodResponseFormat } = require("openai/helpers/zod");
  const api = new OpenAI().chat.completions;
  const asking = (content, fields) => ({ model, messages: [{ role: "user", content }], ...fields });
  const tools = [zodFunction({ name: "weather", parameters: Place, function: weather })];
  return {
    stream: (prompt) => api.stream(asking(prompt)).finalContent(),
    toolLoop: (prompt) => api.runTools(asking(prompt, { tools, stream: true })).finalContent(),
    async structure(prompt) {
      const completion = await api.parse(asking(prompt, { response_format: zodResponseFormat(Trip, "trip") }));
      return completion.choices[0].message.parsed;
    },
  };
}

function vercel(model) {
  const { generateText, Output, stepCountIs, streamText, tool } = require("ai");
  // It reports a stream's failure to a callback.
  const stream = (prompt, fields) =>
    new Promise((resolve, reject) => {
      streamText({ model, prompt, onError: ({ error }) => reject(error), ...fields }).text.then(resolve, reject);
    });
  const tools = { weather: tool({ inputSchema: Place, execute: weather }) };
  // Unlike OpenAI's helper, this one sends an optional field as optional.
  const output = Output.object({ schema: Trip.extend({ days: z.number().optional() }) });
  return {
    stream,
    toolLoop: (prompt) => stream(prompt, { tools, stopWhen: stepCountIs(2) }),
    structure: async (prompt) => (await generateText({ model, prompt, output })).output,
  };
}

async function check(client) {
  assert.equal(await client.stream("[[think:Let me see.]][[say:Veni, vidi, vici.]]"), "Veni, vidi, vici.");
  const calls = '[[call:weather {"city":"Roma"}]][[call:weather {"city":"Ostia"}]]';
  assert.equal(await client.toolLoop(`${calls}[[say:Both are sunny.]]`), "Both are sunny.");
  assert.deepEqual(await client.structure(`[[say:${JSON.stringify(trip)}]]`), trip);
  const says = (words) => (error) => (error.message ?? error.error.message).includes(words);
  await assert.rejects(client.stream("[[fail:context]]"), says("too long"));
  await assert.rejects(client.stream("[[say:half an answer]][[fail:cut]]"), says("broke off"));
}

async function main([name, ...models]) {
  const clients = {
    openai,
    vercel: (model) => vercel(require("@ai-sdk/openai").openai(model)),
    "vercel-chat": (model) => vercel(require("@ai-sdk/openai").openai.chat(model)),
  };
  for (const model of models) await check(clients[name](model));
}

main(process.argv.slice(2));
