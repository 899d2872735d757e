// Written by `tallygate install opencode`, which also replaces and removes it.
import { spawn } from "node:child_process";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";

// Gives an event to `tallygate hook`, and resolves to its reply.
function hook(name, event) {
  const PATH = join(homedir(), ".local/share/tallygate/bin") + delimiter + process.env.PATH;
  return new Promise((resolve, reject) => {
    const child = spawn("tallygate", ["hook", name, "--host", "opencode", "--json"], {
      env: { ...process.env, PATH },
      stdio: ["pipe", "pipe", "ignore"],
    });
    const pieces = [];
    child.stdout.on("data", (piece) => pieces.push(piece));
    child.on("error", reject);
    child.stdin.on("error", reject);
    child.on("close", () => resolve(Buffer.concat(pieces).toString()));
    child.stdin.end(JSON.stringify(event));
  })
    .then(JSON.parse)
    .catch((error) => {
      throw new Error(`tallygate could not be run (${error.message}). Ask a person to install it.`);
    });
}

export const Tallygate = async ({ client, directory }) => {
  const about = (id) => ({ session_id: id, cwd: directory });
  const begun = new Set();
  const checking = new Set();
  const warn = (message) => client.tui.showToast({ body: { message, variant: "warning" } });

  async function check(id) {
    const path = { id };
    // A subagent's work is checked when its parent is done.
    if ((await client.session.get({ path })).data?.parentID) return;
    const last = (await client.session.messages({ path })).data?.at(-1);
    // An agent that a person has interrupted does not say that it is done.
    if (last?.info.role !== "assistant" || last.info.error) return;
    const said = last.parts.filter((part) => part.type === "text").map((part) => part.text);
    const reply = await hook("stop", { ...about(id), last_assistant_message: said.join("\n") });
    if (reply.systemMessage) await warn(reply.systemMessage);
    if (!reply.reason) return;
    const { agent, providerID, modelID } = last.info;
    const parts = [{ type: "text", text: reply.reason }];
    await client.session.promptAsync({ path, body: { agent, model: { providerID, modelID }, parts } });
  }

  return {
    "chat.message": async ({ sessionID }) => {
      if (begun.has(sessionID)) return;
      begun.add(sessionID);
      await hook("session-start", about(sessionID)).catch((error) => warn(error.message));
    },
    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      const call = { ...about(sessionID), tool_name: tool, tool_input: args };
      const reply = await hook("pre-tool-use", call);
      if (reply.reason) throw new Error(reply.reason);
    },
    event: async ({ event }) => {
      const id = event.properties?.sessionID;
      if (event.type !== "session.idle" || checking.has(id)) return;
      checking.add(id);
      await check(id).catch((error) => warn(error.message));
      checking.delete(id);
    },
  };
};
