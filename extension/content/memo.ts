// Remembers what was worked out for long texts. Pi copies the whole history for each turn, images and signatures included.

const KEPT_CHARACTERS = 128 << 20;
const KEPT_TEXTS = 20_000;
const SAMPLED_CHARACTERS = 16;

function sampleOf(text: string): number {
  const step = Math.ceil(text.length / SAMPLED_CHARACTERS);
  let sample = text.length;
  for (let at = 0; at < text.length; at += step) sample = (Math.imul(sample, 31) + text.charCodeAt(at)) | 0;
  return sample;
}

/** A sample finds the entry, and then the whole text is compared, which is many times faster than hashing it. */
export function memoized<T>(compute: (text: string) => T): (text: string) => T {
  const entries = new Map<number, { text: string; result: T }>();
  let characters = 0;

  function forget(sample: number): void {
    characters -= entries.get(sample)?.text.length ?? 0;
    entries.delete(sample);
  }

  return (text) => {
    const sample = sampleOf(text);
    const known = entries.get(sample);
    if (known?.text === text) {
      // The newest copy is kept, so that the request's second walk finds the very same string.
      known.text = text;
      return known.result;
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
