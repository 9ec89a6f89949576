// This module tells an engine that hangs from one that is not allowed to run: suspended, or starved of CPU or disk.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";

const TICKS_PER_SECOND = 100; // the unit of the times in /proc, on every Linux

interface Sample {
  state: string;
  cpuSeconds: number;
}

/** Watches one silence of a process. */
export class Stall {
  private readonly pid: number | undefined;
  private last: Sample | undefined;

  constructor(pid: number | undefined) {
    this.pid = pid;
  }

  /**
   * How much of the past second is the process's own fault: all of it if it slept, and otherwise the CPU time that it
   * got. Where the system does not tell, a quarter counts, so that a slow machine still has some time.
   */
  blame(): number {
    const before = this.last;
    const now = this.pid === undefined ? undefined : sample(this.pid);
    this.last = now;
    if (!now) return 0.25;
    const used = now.cpuSeconds - (before ?? now).cpuSeconds;
    return /^[SIZ]/.test(now.state) ? 1 : used;
  }

  /** Pi itself is running, so an engine that is still suspended has been left behind. */
  wake(): void {
    if (this.pid !== undefined && this.last?.state.startsWith("T")) process.kill(this.pid, "SIGCONT");
  }
}

function sample(pid: number): Sample | undefined {
  try {
    if (process.platform === "win32") return undefined;
    if (process.platform === "linux") {
      const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
      const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
      return { state: fields[0] ?? "", cpuSeconds: (Number(fields[11]) + Number(fields[12])) / TICKS_PER_SECOND };
    }
    const row = execFileSync("ps", ["-o", "state=,time=", "-p", String(pid)], { encoding: "utf8" });
    const [state = "", time = ""] = row.trim().split(/\s+/);
    return { state, cpuSeconds: time.split(":").reduce((total, part) => total * 60 + Number(part), 0) };
  } catch {
    return undefined;
  }
}
