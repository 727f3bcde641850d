/**
 * Works on up to `limit` items at a time, and gives the results in their order. It rejects only once all work has
 * ended, so that nothing is still writing when the caller sees a failure and moves on.
 */
export async function inParallel<Item, Result>(
  items: Iterable<Item>,
  work: (item: Item) => Promise<Result>,
  limit = 25,
): Promise<Result[]> {
  const rest = Iterator.from(items);
  const results: Result[] = [];
  let taken = 0;
  async function drain(): Promise<void> {
    for (let next = rest.next(); !next.done; next = rest.next()) results[taken++] = await work(next.value);
  }
  const outcomes = await Promise.allSettled(Array.from({ length: limit }, drain));
  for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
  return results;
}
