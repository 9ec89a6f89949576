// This module owns the environment variables that sessions set for Pi's child processes. All the sessions in a process
// share one environment and may end in any order, so each one's value is kept until it ends.

import { shared } from "../gate/shared.ts";

/** Sets a variable for a session, or unsets it with `undefined`. Of several sessions, the last to join in decides. */
export function setVariable(session: object, name: string, value: string | undefined): void {
  const values = shared.variables.get(name) ?? new Map([[undefined, process.env[name]]]);
  shared.variables.set(name, values);
  values.set(session, value);
  apply(name, values);
}

/** Gives each variable the value that it would have had without this session. */
export function takeBackVariables(session: object): void {
  for (const [name, values] of shared.variables) {
    if (values.delete(session)) apply(name, values);
    if (values.size === 1) shared.variables.delete(name);
  }
}

function apply(name: string, values: Map<unknown, string | undefined>): void {
  const value = [...values.values()].at(-1);
  if (value === undefined) delete process.env[name];
  else process.env[name] = value;
}
