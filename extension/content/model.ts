// This module says what the shim reads of the model that a request goes to.

export interface Model {
  api: string;
  provider: string;
  id: string;
  compat?: { supportsMidConvoSystemMessages?: boolean; supportsMidConvoToolChanges?: boolean };
}

/**
 * Whether Pi sends later system messages where they stand. For any other model it folds them into the system prompt.
 * Pi's own API gets the context as it is.
 */
export function takesLaterSystemMessages(model: Model): boolean {
  return model.compat?.supportsMidConvoSystemMessages === true || model.api === "pi-messages";
}
