// This module has each client that an extension can use wrapped for the second check, once for the process.

import { shared } from "../gate/shared.ts";
import { wrapFetch, wrapWebSocket } from "./globals.ts";
import { wrapHttp } from "./http.ts";
import { watchUndici } from "./undici.ts";

export function wrapClients(): void {
  // After an update and a /reload, an older release may have wrapped fetch alone.
  if (!shared.fetchWrapped) wrapFetch();
  if (!shared.clientsWrapped) for (const wrap of [wrapWebSocket, wrapHttp, watchUndici]) wrap();
  shared.fetchWrapped = shared.clientsWrapped = true;
}
