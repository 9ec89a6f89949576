// Node or Bun runs this before a program that may turn out to be a child Pi. A project may use any release of Node, so
// this file keeps to what all of them can run. One without module hooks is too old for Pi.
//
// The files in this folder are CommonJS, because they run without Pi's loader.

// biome-ignore lint/style/useNodejsImportProtocol: old releases do not know the prefix.
if (process.versions.bun || "registerHooks" in require("module")) require("./adopting.cjs");
