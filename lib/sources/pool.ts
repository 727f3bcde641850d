import { isDeepStrictEqual } from "node:util";
import type { Clock } from "../async/clock.ts";
import { createScope } from "../async/scope.ts";
import { ConfigError } from "../errors/config-error.ts";
import { describeError } from "../errors/describe-error.ts";
import type { Telemetry } from "../status/telemetry.ts";
import { hasFault, isOutage } from "./provider-error.ts";

const PROBE_MS = 5000;
const START_UP_MS = 2000;
const ALERT_MS = 60_000;

/** What a pool needs of a provider. */
export type Member<Provider> = {
  name: string;
  /** Runs `task` behind the circuit breaker, once the chain id has been checked. Errors name the provider. */
  attempt<T>(task: Task<Provider, T>, signal: AbortSignal): Promise<T>;
  /** Any cheap call. */
  probe(signal: AbortSignal): Promise<unknown>;
};

type Task<Provider, T> = (provider: Provider) => Promise<T>;

/** Where two answers differ, such as "block 12". Undefined if they agree. */
type Difference<T> = (a: T, b: T) => string | undefined;

/** The attempts at one question. */
type Round<Provider> = {
  /** Undefined if the provider has failed. */
  ask<T>(provider: Provider, task: Task<Provider, T>): Promise<{ value: T } | undefined>;
  /** Call it once others have answered. The fault was then not in the question, so those that failed are asked last. */
  succeed(): void;
  error(): unknown;
};

type Disagreement = { provider: string; from: string; at: string | undefined };

export type PoolOf<Provider> = {
  providers: Provider[];
  /** Throws a `ConfigError` if a provider serves another chain. One that is down is checked when it is back. */
  checkChainIds(signal: AbortSignal): Promise<void>;
  /** The first answer, whatever the quorum. It is for a task that proves what it is given. */
  first<T>(task: Task<Provider, T>, signal: AbortSignal): Promise<T>;
  /** Asks a quorum at once, then one provider more at a time, until `enough` or until none is left. */
  collect<T>(task: Task<Provider, T>, enough: (answers: T[]) => boolean, signal: AbortSignal): Promise<T[]>;
  /** The answer that a quorum of providers gives. */
  agree<T>(task: Task<Provider, T>, difference: Difference<T>, signal: AbortSignal): Promise<T>;
  /** The same, for answers that must be equal. `subject` is what they are about, such as "block 12". */
  agreeOn<T>(subject: string, task: Task<Provider, T>, signal: AbortSignal): Promise<T>;
  /** One provider's answer, once the rest of a quorum have found no difference by a cheaper question. */
  corroborate<T>(
    task: Task<Provider, T>,
    difference: (provider: Provider, answer: T) => Promise<string | undefined>,
    signal: AbortSignal,
  ): Promise<T>;
};

/** Of several providers' errors, the one to act on. An error that causes a halt is chosen only if every provider gave one. */
export const mostRecoverable = (errors: unknown[]): unknown =>
  errors.find((error) => hasFault(error, "tooLarge", "refused")) ??
  errors.find((error) => hasFault(error, "unproven")) ??
  errors.find((error) => !hasFault(error, "pruned", "inconsistent")) ??
  errors[0];

/** Providers in order of preference. One that fails goes last, until a probe in the background finds it well. */
export function createPool<Provider extends Member<Provider>>(
  providers: Provider[],
  quorum: number,
  clock: Clock,
  { log, alert }: Telemetry,
): PoolOf<Provider> {
  const nextProbe = new Map<Provider, number>();
  let alertedAt = -Infinity;

  function ranked(): Provider[] {
    for (const [provider, due] of nextProbe) {
      if (due > clock.now()) continue;
      nextProbe.set(provider, Infinity);
      // The probe outlives the question that started it, and ends by the transport's own timeout.
      const { signal } = new AbortController();
      provider
        .attempt(() => provider.probe(signal), signal)
        .then(
          () => nextProbe.delete(provider),
          () => nextProbe.set(provider, clock.now() + PROBE_MS),
        );
    }
    return providers.toSorted((a, b) => Number(nextProbe.has(a)) - Number(nextProbe.has(b)));
  }

  function demote(provider: Provider, error: unknown): void {
    if (providers.length === 1 || nextProbe.has(provider)) return;
    nextProbe.set(provider, clock.now() + PROBE_MS);
    log.warn("A provider failed, and the others are asked first", {
      provider: provider.name,
      error: describeError(error),
    });
  }

  function createRound(signal: AbortSignal): Round<Provider> {
    const errors = new Map<Provider, unknown>();
    return {
      ask: (provider, task) =>
        provider.attempt(task, signal).then(
          (value) => ({ value }),
          (error: unknown) => {
            signal.throwIfAborted();
            errors.set(provider, error);
            if (isOutage(error)) demote(provider, error);
            return undefined;
          },
        ),
      succeed() {
        for (const [provider, error] of errors) if (!hasFault(error, "lagging")) demote(provider, error);
      },
      error: () => mostRecoverable([...errors.values()]),
    };
  }

  async function first<T>(task: Task<Provider, T>, signal: AbortSignal): Promise<T> {
    const round = createRound(signal);
    for (const provider of ranked()) {
      const answer = await round.ask(provider, task);
      if (!answer) continue;
      round.succeed();
      return answer.value;
    }
    throw round.error();
  }

  async function collect<T>(
    task: Task<Provider, T>,
    enough: (answers: T[]) => boolean,
    signal: AbortSignal,
  ): Promise<T[]> {
    const waiting = ranked();
    const round = createRound(signal);
    const answers: T[] = [];
    while (waiting.length > 0 && (answers.length < quorum || !enough(answers))) {
      const asked = waiting.splice(0, Math.max(1, quorum - answers.length));
      for (const answer of await Promise.all(asked.map((provider) => round.ask(provider, task))))
        if (answer) answers.push(answer.value);
      signal.throwIfAborted();
    }
    if (answers.length < quorum) throw round.error();
    round.succeed();
    return answers;
  }

  function reportDisagreement({ provider, from, at }: Disagreement): string {
    const message = `${provider} disagrees with ${from} about ${at}`;
    if (clock.now() - alertedAt < ALERT_MS) log.warn(message);
    else {
      alertedAt = clock.now();
      void alert("ProvidersDisagree", message, { provider, at });
    }
    return message;
  }

  async function corroborate<T>(
    task: Task<Provider, T>,
    difference: (provider: Provider, answer: T) => Promise<string | undefined>,
    signal: AbortSignal,
  ): Promise<T> {
    const candidates = ranked();
    const round = createRound(signal);
    let disagreement: Disagreement | undefined;
    for (const first of candidates) {
      const answer = await round.ask(first, task);
      if (!answer) continue;
      let votes = 1;
      let own: Disagreement | undefined;
      for (const other of candidates) {
        if (other === first || votes >= quorum) continue;
        const vote = await round.ask(other, (provider) => difference(provider, answer.value));
        if (vote?.value) own ??= { provider: other.name, from: first.name, at: vote.value };
        else if (vote) votes++;
      }
      disagreement ??= own;
      if (votes < quorum) continue;
      if (own) reportDisagreement({ ...own, from: "the quorum" });
      round.succeed();
      return answer.value;
    }
    throw disagreement ? new Error(reportDisagreement(disagreement)) : round.error();
  }

  async function agree<T>(task: Task<Provider, T>, difference: Difference<T>, signal: AbortSignal): Promise<T> {
    type Answer = { name: string; value: T };
    const differ = (a: Answer, b: Answer): string | undefined => (a === b ? undefined : difference(a.value, b.value));
    const backed = (all: Answer[]): Answer | undefined =>
      all.find((a) => all.filter((b) => !differ(a, b)).length >= quorum);
    const answers = await collect(
      async (provider) => ({ name: provider.name, value: await task(provider) }),
      (all) => !!backed(all),
      signal,
    );
    const agreed = backed(answers);
    const reference = agreed ?? answers[0];
    const disagreement = reference && answers.find((answer) => differ(reference, answer));
    if (reference && disagreement) {
      const from = agreed ? "the quorum" : reference.name;
      const message = reportDisagreement({ provider: disagreement.name, from, at: differ(reference, disagreement) });
      if (!agreed) throw new Error(message);
    }
    if (!agreed) throw new Error("No provider answered");
    return agreed.value;
  }

  const agreeOn: PoolOf<Provider>["agreeOn"] = (subject, task, signal) =>
    agree(task, (a, b) => (isDeepStrictEqual(a, b) ? undefined : subject), signal);

  async function checkChainIds(signal: AbortSignal): Promise<void> {
    const checks = providers.map((provider) =>
      provider
        .attempt(async () => nextProbe.delete(provider), signal)
        .catch((error: unknown) => {
          if (error instanceof ConfigError) throw error;
        }),
    );
    if (providers.length > 1) for (const provider of providers) nextProbe.set(provider, clock.now() + PROBE_MS);
    using waiting = createScope(signal);
    await Promise.race([Promise.all(checks), clock.sleep(START_UP_MS, waiting.signal)]);
  }

  return { providers, checkChainIds, first, collect, agree, agreeOn, corroborate };
}
