import type { Clock } from "./clock.ts";
import { createScope, type Scope } from "./scope.ts";

/**
 * Rejects after `ms`, and aborts the signal that `work` got. Work that ignores it goes on, so that the circuit of a
 * dependency that hangs learns of its failure.
 */
export async function within<Result>(
  clock: Clock,
  ms: number,
  work: (signal: AbortSignal) => Result | Promise<Result>,
  complaint = "no answer",
): Promise<Result> {
  using scope = createScope();
  const expiry = clock.sleep(ms, scope.signal).then(() => {
    scope.end(new Error(`${complaint} within ${ms / 1000} s`));
    throw scope.signal.reason;
  });
  return await Promise.race([Promise.try(work, scope.signal), expiry]);
}

/** A scope that also ends by itself after `ms`. */
export function scopeFor(clock: Clock, ms: number, ...parents: AbortSignal[]): Scope {
  const scope = createScope(...parents);
  void clock.sleep(ms, scope.signal).then(() => scope.end());
  return scope;
}
