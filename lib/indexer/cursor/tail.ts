import type { Mark, State } from "./state.ts";

/** Every one of this many latest blocks is kept, where its hash was seen. */
const DENSE = 16;
/** Reorgs of 256 blocks are promised to be found. Twice as many are kept, so that this still holds after one. */
const DEPTH = 512;

/** The highest block of which anything may have been published (invariant 1). */
export const highWaterMark = ({ tail, block }: State): Mark => tail.at(-1) ?? block;

/** Whether a rewind has put the cursor below the high-water mark, and no block has been published again yet. */
export const isRewound = (state: State): boolean =>
  state.blockTimestamp === null && state.block.number < highWaterMark(state).number;

/**
 * Adds the blocks above the high-water mark. Older blocks are thinned to two for each doubling of their age: the item stays
 * small, and a retraction goes back at most about twice as far as the fork.
 */
export function extendTail(tail: Mark[], blocks: Mark[]): Mark[] {
  const highWater = tail.at(-1)?.number ?? -1;
  const all = [...tail, ...blocks.filter(({ number }) => number > highWater)];
  const top = all.at(-1)?.number ?? highWater;
  const oldest = all.findLastIndex(({ number }) => top - number >= DEPTH);
  return all.slice(Math.max(oldest, 0)).filter(({ number }, index, kept) => {
    const before = kept[index - 1];
    if (!before || top - number < DENSE) return true;
    const width = 2 ** Math.floor(Math.log2(top - number) - 1);
    return Math.floor(number / width) !== Math.floor(before.number / width);
  });
}

/** Whether any of `blocks` is not the block that was published at its height. */
export function contradicts(tail: Mark[], blocks: Mark[]): boolean {
  const known = new Map(tail.map(({ number, hash }) => [number, hash]));
  return blocks.some(({ number, hash }) => (known.get(number) ?? hash) !== hash);
}
