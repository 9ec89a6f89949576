// This module gets variables past the programs that do not hand their environment on: `env -i` clears it, and a window
// of tmux gets that of the server. Both take variables as arguments, so the command line is given those.

const path = require("node:path");

const SHELL = /^(?:ba|da|k|z)?sh$/;
const PASSES_ON = new Set(["exec", "command", "nohup", "setsid", "nice"]);
const CLEARS = /^(?:-|-v?i|--ignore-environment)$/;
const ENV_OPTIONS_WITH_VALUE = new Set(["-u", "--unset", "-C", "--chdir"]);
const TMUX_OPTIONS_WITH_VALUE = new Set(["-L", "-S", "-f", "-T"]);
const OPENS_WINDOW = /^(?:new|new-session|neww|new-window|splitw|split-window|respawn[pw]|respawn-(?:pane|window))$/;
// A word of a shell's command, or else one character of its syntax.
const TOKEN = /(?<word>(?:[^\s'"\\;&|()<>`#]|\\[\s\S]|'[^']*'|"(?:[^"\\]|\\[\s\S])*")+)|<<|[^ \t]/g;

/**
 * Returns the command line with the variables among the arguments of such a program, if it has one.
 * @param {string[]} words
 * @param {Record<string, string>} variables
 */
function throughLaunchers(words, variables) {
  const assignments = Object.entries(variables).map(([name, value]) => `${name}=${value}`);
  if (SHELL.test(path.basename(words[0]))) {
    return words.map((word, index) => (/^-\w*c$/.test(words[index - 1]) ? inShellText(word, assignments) : word));
  }
  const { at, added } = insertion(words, assignments);
  return [...words.slice(0, at), ...added, ...words.slice(at)];
}

/**
 * Says which words one command needs, and before which of its own.
 * @param {string[]} words
 * @param {string[]} assignments
 */
function insertion(words, assignments) {
  const start = words.findIndex((word) => !PASSES_ON.has(path.basename(word)));
  const program = path.basename(words[start] || "");
  const withValue = program === "env" ? ENV_OPTIONS_WITH_VALUE : TMUX_OPTIONS_WITH_VALUE;
  let at = start + 1;
  while (words[at]?.startsWith("-")) at += withValue.has(words[at]) ? 2 : 1;
  if (program === "env" && words.slice(start, at).some((word) => CLEARS.test(word))) return { at, added: assignments };
  if (program === "tmux" && OPENS_WINDOW.test(words[at])) {
    return { at: at + 1, added: assignments.flatMap((assignment) => ["-e", assignment]) };
  }
  return { at: 0, added: [] };
}

/**
 * Does the same for each command in a shell's text. It stops at a here-document or a comment, whose words are no commands.
 * @param {string} text
 * @param {string[]} assignments
 */
function inShellText(text, assignments) {
  /** @type {RegExpExecArray[][]} */
  const commands = [[]];
  for (const token of text.matchAll(TOKEN)) {
    if (["<<", "#", "'", '"'].includes(token[0])) break;
    if (token.groups?.word) commands[0].push(token);
    else commands.unshift([]);
  }
  // The last command comes first, so that an insertion moves none that is still to be made.
  return commands.reduce((changed, tokens) => {
    const words = tokens.map(([word]) => word.replace(/["']/g, ""));
    const { at, added } = insertion(words, assignments);
    const before = tokens[at - 1];
    if (!before) return changed;
    const end = before.index + before[0].length;
    const quoted = added.map((word) => ` '${word.replace(/'/g, "'\\''")}'`).join("");
    return changed.slice(0, end) + quoted + changed.slice(end);
  }, text);
}

module.exports = { throughLaunchers };
