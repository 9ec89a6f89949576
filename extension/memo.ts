// Remembers what was worked out for long texts. Pi copies the whole history for each turn, images and signatures included.

const KEPT_CHARACTERS = 128 << 20;
const KEPT_TEXTS = 20_000;

/** A sample finds the entry, and then the whole text is compared, which is many times faster than hashing it. */
export function memoized<T>(compute: (text: string) => T): (text: string) => T {
  const entries = new Map<string, { text: string; result: T }>();
  let characters = 0;

  function forget(sample: string): void {
    characters -= entries.get(sample)?.text.length ?? 0;
    entries.delete(sample);
  }

  return (text) => {
    const middle = text.length >> 1;
    const sample = `${text.length}:${text.slice(middle, middle + 32)}${text.slice(-32)}`;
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
