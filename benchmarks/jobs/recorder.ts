// Notes each request as Pi hands it to the provider's client, a line each. That works for every provider, whether it
// is reached over HTTP, a WebSocket or its own library.

import { appendFileSync } from "node:fs";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

export default function recorder(pi: ExtensionAPI): void {
  pi.on("before_provider_request", ({ payload }) => {
    appendFileSync(process.env.RECORDED_REQUESTS as string, `${JSON.stringify(payload)}\n`);
  });
}
