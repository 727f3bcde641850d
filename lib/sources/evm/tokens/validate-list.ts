import type { Clock } from "../../../async/clock.ts";
import { inParallel } from "../../../async/in-parallel.ts";
import { DocumentError } from "../../../http/read-document.ts";
import type { TokenList, ValidatedList, Verdict } from "../../../watch/token-list.ts";
import { ProviderError } from "../../provider-error.ts";
import { getHeader } from "../header.ts";
import type { Pool, Provider } from "../rpc/provider.ts";
import { hex } from "../rpc/values.ts";
import { validateToken } from "./validate-token.ts";

const TOKENS_AT_ONCE = 8;
const RECHECK_MS = 500;

/** `reached` is a block that the chain is known to have. */
type Options = { pool: Pool; chainId: number; clock: Clock; reached?: number };
type Task<T> = (provider: Provider) => Promise<T>;

/** Throws a `DocumentError` if the Settlement Contract has no code, and other errors if the providers fail. */
export async function validateList(list: TokenList, options: Options, signal: AbortSignal): Promise<ValidatedList> {
  const { pool, chainId, clock, reached = -1 } = options;

  /** A bad answer stops a token, so it is asked for twice: a backend that is behind may not know the contract yet. */
  async function ask<T>(address: string, task: Task<T>, isGood: (answer: T) => boolean): Promise<T> {
    async function unlessBehind(provider: Provider): Promise<T> {
      const answer = await task(provider);
      if (isGood(answer) || (await getHeader(provider, "latest", signal)).number >= reached) return answer;
      throw new ProviderError("lagging", `it has not reached block ${reached}, so it cannot judge ${address}`);
    }
    const first = await pool.agreeOn(`contract ${address}`, unlessBehind, signal);
    if (isGood(first)) return first;
    await clock.sleep(RECHECK_MS, signal);
    return pool.agreeOn(`contract ${address}`, unlessBehind, signal);
  }

  async function checkSettlement(address: string): Promise<void> {
    const hasCode: Task<boolean> = async (provider) =>
      hex(await provider.call(["eth_getCode", address, "latest"], signal), "code") !== "0x";
    if (!(await ask(address, hasCode, Boolean))) {
      throw new DocumentError(`The Settlement Contract ${address} has no code on chain ${chainId}`);
    }
  }

  function check(address: string): Promise<Verdict> {
    const permit = !list.plain.includes(address);
    const task: Task<Verdict> = (provider) => validateToken(provider, { chainId, address, permit }, signal);
    return ask(address, task, (verdict) => "domainSeparator" in verdict);
  }

  const checking = inParallel(list.addresses, check, TOKENS_AT_ONCE);
  const [tokens] = await Promise.all([checking, list.settlement && checkSettlement(list.settlement)]);
  return { settlement: list.settlement, tokens };
}
