// The variables that sessions set for Pi's child processes. Sessions share one environment, and may end in any order.

import { shared } from "../gate/shared.ts";

/** The latest session to set a variable decides it. `undefined` unsets it. */
export function setVariable(session: object, name: string, value: string | undefined): void {
  const values = shared.variables.get(name) ?? new Map([[undefined, process.env[name]]]);
  shared.variables.set(name, values);
  values.set(session, value);
  apply(name, values);
}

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
