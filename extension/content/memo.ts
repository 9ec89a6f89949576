// This module remembers the results of costly functions of long texts. Pi copies the whole history for each turn, so
// without it every image and signature would be examined again each time.

const KEPT_CHARACTERS = 128 << 20;
const KEPT_TEXTS = 20_000;
const SAMPLED_CHARACTERS = 16;

function sampleOf(text: string): number {
  const step = Math.ceil(text.length / SAMPLED_CHARACTERS);
  let sample = text.length;
  for (let at = 0; at < text.length; at += step) sample = (Math.imul(sample, 31) + text.charCodeAt(at)) | 0;
  return sample;
}

/**
 * Returns `compute` with a memory. An entry is found by a sample of the text and confirmed by comparing the whole text,
 * which is many times faster than hashing it.
 */
export function memoized<T>(compute: (text: string) => T): (text: string) => T {
  const entries = new Map<number, { text: string; result: T }>();
  let characters = 0;

  function forget(sample: number): void {
    characters -= entries.get(sample)?.text.length ?? 0;
    entries.delete(sample);
  }

  return (text) => {
    const sample = sampleOf(text);
    const cached = entries.get(sample);
    if (cached?.text === text) {
      // Keep the newest copy of the string. The request's second walk then compares it with itself, which costs
      // nothing.
      cached.text = text;
      return cached.result;
    }
    const result = compute(text);
    forget(sample);
    entries.set(sample, { text, result });
    characters += text.length;
    for (const oldest of entries.keys()) {
      if (characters <= KEPT_CHARACTERS && entries.size <= KEPT_TEXTS) break;
      forget(oldest);
    }
    return result;
  };
}
