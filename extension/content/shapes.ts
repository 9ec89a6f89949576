// This module lists the fields that belong to a protocol, in Pi's messages and in the providers' payloads. Masking such
// a field would make the provider reject the request. A field is protocol only in the place where it is listed, and
// whatever is not listed is content.

/**
 * What a field holds. A value that does not look like what its field should hold is content.
 *
 * - `term`: a word of the protocol, such as a role.
 * - `name`: names and ids, and the numbers that Pi keeps with a message.
 * - `signature`: a provider's ciphertext, or JSON in which Pi keeps a provider's item.
 * - `bytes`: an attachment's data.
 * - `items`: messages or blocks, each of which says by its type or role what shape it has.
 * - `tools`: the definitions of tools.
 * - `content`: content, under a key that is the protocol's.
 */
export type Holds = "term" | "name" | "signature" | "bytes" | "items" | "tools" | "content" | Shape;

export interface Shape {
  readonly [key: string]: Holds;
}

/** Makes a table in which each of the keys, which are separated by spaces, has the same value. */
function all<const T>(value: T, keys: string): Record<string, T> {
  return Object.fromEntries(keys.split(" ").map((key) => [key, value]));
}

export const UNKNOWN_BLOCK: Shape = { type: "term" };
export const TEXT: Shape = { type: "term", text: "content" };

/** The fields that any message may have, including the kinds that Pi has yet to turn into a user's message. */
export const MESSAGE: Shape = {
  role: "term",
  ...all("name", "timestamp durationMs customType toolsRemoved addedToolNames"),
  ...all("items", "content parts"),
  ...all("content", "sections summary command output"),
  toolsAdded: "tools",
};

const CALL: Shape = {
  type: "term",
  ...all("name", "id call_id toolUseId name namespace"),
  ...all("content", "status arguments args input"),
};

const RESULT: Shape = {
  type: "term",
  ...all("name", "id call_id tool_use_id toolUseId name"),
  ...all("items", "content output result parts"),
  ...all("content", "status response is_error"),
};

export const MESSAGES: Record<string, Shape> = {
  assistant: {
    ...MESSAGE,
    ...all("name", "api provider model responseModel responseId usage deferred"),
    ...all("name", "providerThinkingLevel thinkingLevel stopReason rawStopReason endTurn"),
    ...all({ ...CALL, function: CALL, custom: CALL }, "tool_calls toolCalls"),
    errorMessage: "content",
    reasoning_details: "items",
    reasoning_opaque: "signature",
  },
  toolResult: { ...MESSAGE, ...all("name", "toolCallId toolName isError usage") },
  tool: { ...MESSAGE, ...all("name", "tool_call_id toolCallId name") },
};

/** The blocks of a reply, as Pi keeps them. */
export const REPLY_BLOCKS: Record<string, Shape> = {
  text: { ...TEXT, textSignature: "signature" },
  thinking: {
    type: "term",
    ...all("content", "thinking redacted"),
    ...all("signature", "thinkingSignature signature"),
  },
  toolCall: { ...CALL, argumentsError: "content", thoughtSignature: "signature" },
};

const SOURCE: Shape = {
  type: "term",
  ...all("bytes", "data bytes url file_data file_id fileUri"),
  ...all("name", "mimeType mime_type media_type format"),
};

const ATTACHMENT: Shape = { ...SOURCE, ...all(SOURCE, "source file input_audio") };

/** Blocks that the user's `attachments` setting applies to, by type. */
export const ATTACHMENTS: Record<string, Shape> = {
  ...all(ATTACHMENT, "image audio video file document input_file input_audio"),
  input_image: { ...SOURCE, image_url: "bytes" },
  image_url: { type: "term", ...all("bytes", "image_url imageUrl") },
};

/** Gemini's and Bedrock's blocks have no type, so their key says that they are an attachment. */
export const ATTACHMENT_FIELDS: Shape = all(ATTACHMENT, "inlineData inline_data fileData image video document");

export const UNTYPED_BLOCK: Shape = {
  ...ATTACHMENT_FIELDS,
  ...all("content", "text thought"),
  ...all("signature", "thoughtSignature thought_signature"),
  ...all(CALL, "functionCall toolUse"),
  ...all(RESULT, "functionResponse toolResult"),
  parts: "items",
  reasoningContent: { reasoningText: { text: "content", signature: "signature" }, redactedContent: "signature" },
};

const REASONING: Shape = {
  type: "term",
  ...all("name", "id format index"),
  ...all("signature", "encrypted_content signature data"),
  ...all("items", "summary content"),
  ...all("content", "text status"),
};

/** The blocks and items of all the providers' APIs, by type. */
export const PAYLOAD_BLOCKS: Record<string, Shape> = {
  ...REPLY_BLOCKS,
  ...ATTACHMENTS,
  ...all(TEXT, "input_text output_text summary_text reasoning_text"),
  ...all({ type: "term", content: "items" }, "user_input model_output"),
  ...all(CALL, "tool_use server_tool_use function_call custom_tool_call"),
  ...all(RESULT, "tool_result function_call_output custom_tool_call_output function_result"),
  ...all(REASONING, "reasoning reasoning.text reasoning.summary reasoning.encrypted redacted_thinking thought"),
  ...all(REASONING, "compaction compaction_summary"),
  message: { ...MESSAGE, type: "term", id: "name", ...all("term", "status phase") },
  item_reference: { type: "term", id: "name" },
  web_search_tool_result: RESULT,
  web_search_result: { type: "term", encrypted_content: "signature" },
  additional_tools: { type: "term", role: "term", tools: "tools" },
};

/** The JSON that Pi makes up for a signature, where it is not the provider's own item. */
export const SIGNATURE_RECORD: Shape = { ...all("name", "v id phase field"), reasoning_opaque: "signature" };

/** The keys under which the APIs wrap a tool's definition once more. */
export const TOOL_WRAPPERS = new Set(["function", "custom", "functionDeclarations", "toolSpec", "tools"]);

const PROMPT: Shape = { ...all("items", "messages input contents system systemInstruction"), tools: "tools" };

export const PAYLOAD: Shape = {
  ...PROMPT,
  ...all("name", "model modelId previous_response_id"),
  ...all(PROMPT, "config context toolConfig"),
};
