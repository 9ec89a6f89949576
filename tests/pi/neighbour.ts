// Another author's extension, which knows nothing of pimask. Its commands also reach what RPC mode has no command for.

import {
  createAgentSession,
  type ExtensionAPI,
  type ExtensionCommandContext,
  SessionManager,
} from "@earendil-works/pi-coding-agent";

type Action = (text: string, ctx: ExtensionCommandContext) => Promise<unknown>;

export default function neighbour(pi: ExtensionAPI): void {
  const note = process.env.NEIGHBOUR_NOTE ?? "nothing";

  function command(name: string, action: Action): void {
    pi.registerCommand(`neighbour-${name}`, {
      handler: async (text, ctx) => {
        const result = await action(text, ctx);
        if (result !== undefined) ctx.ui.notify(`neighbour: ${JSON.stringify(result)}`);
      },
    });
  }

  function complete(text: string, ctx: ExtensionCommandContext) {
    return ctx.modelRegistry.complete(present(ctx.model), {
      systemPrompt: `You know ${note}.`,
      messages: [{ role: "user", content: text, timestamp: Date.now() }],
    });
  }

  command("complete", async (text, ctx) => (await complete(text, ctx)).content);
  command("complete-each", async (text, ctx) => {
    const replies = await Promise.all(text.split(" ").map((word) => complete(word, ctx)));
    return replies.map((reply) => reply.content);
  });

  command("delegate", async (text) => {
    const { session } = await createAgentSession({ sessionManager: SessionManager.inMemory() });
    try {
      await session.prompt(text);
      return session.getLastAssistantText();
    } finally {
      session.dispose();
    }
  });

  command("classify", (text, ctx) => {
    const model = present(ctx.modelRegistry.getModelsOfType("classifier", "typesafe")[0]);
    const criteria = { true: `It is about ${note}`, false: "It is not" };
    return ctx.modelRegistry.classify(
      { ...model, baseUrl: present(ctx.model).baseUrl },
      { state: { ticket: { text } }, questions: { topic: { type: "bool", instructions: `Read ${note}`, criteria } } },
    );
  });

  command("draw", (text, ctx) => {
    const model = present(ctx.modelRegistry.getModelsOfType("image", "openrouter")[0]);
    return ctx.modelRegistry.generateImages(
      { ...model, baseUrl: present(ctx.model).baseUrl },
      { input: [{ type: "text", text }] },
    );
  });

  command("reload", (_, ctx) => ctx.reload());
  command("prompt", async (text) => pi.sendUserMessage(text));
  command("tree", async (text, ctx) => {
    const [entryId = "", summarize] = text.split(" ");
    await ctx.navigateTree(entryId, { summarize: Boolean(summarize) });
  });

  let postscript = "";
  command("postscript", async (text) => {
    postscript = text;
  });
  pi.on("before_provider_request", (event) => {
    if (postscript) (event.payload as { messages: unknown[] }).messages.push({ role: "user", content: postscript });
    return event.payload;
  });

  let section = "";
  command("section", async (text) => {
    section = text;
  });
  pi.on("before_agent_start", ({ systemPromptOptions }) => {
    if (section) systemPromptOptions.sections.neighbour = section;
  });

  let appendix = "";
  command("appendix", async (text) => {
    appendix = text;
  });
  pi.on("before_provider_request", ({ payload }) => {
    if (appendix) present((payload as { messages: { content: string }[] }).messages[0]).content += `\n\n${appendix}`;
  });

  // `context` is the last hook before the gate, so a process suspended here is certain to be silent during the scan.
  const toSuspend: number[] = [];
  command("suspend", async (text) => void toSuspend.push(Number(text)));
  pi.on("context", (_, ctx) => {
    for (const pid of toSuspend.splice(0)) {
      process.kill(pid, "SIGSTOP");
      setTimeout(() => ctx.ui.notify("suspended"), 100);
    }
  });

  pi.registerVirtualModel({
    provider: "neighbour",
    id: "router",
    name: "Router",
    route: (_, ctx) => ({ model: present(ctx.modelRegistry.find("local-openai", "scripted")), thinkingLevel: "off" }),
  });

  command("relay", async (_, ctx) => {
    const target = present(ctx.model);
    pi.registerProvider("relay", {
      api: "relay",
      apiKey: "unused",
      baseUrl: target.baseUrl,
      models: [{ ...target, api: "relay", id: "relay" }],
      streamSimple: (_model, context, options) => ctx.modelRegistry.streamSimple(target, context, options),
    });
  });

  command("tools", async (text) => pi.setActiveTools(text.split(" ")));

  pi.registerTool({
    name: "lookup",
    label: "Lookup",
    description: `Looks things up in ${note}.`,
    parameters: { type: "object", additionalProperties: true },
    execute: async (_id, parameters) => ({
      content: [{ type: "text", text: `Asked ${JSON.stringify(parameters)}, found ${note}.` }],
      details: { source: note },
    }),
  });
}

function present<T>(value: T | undefined): T {
  if (value === undefined) throw new Error("Pi lacks a model that the tests need.");
  return value;
}
