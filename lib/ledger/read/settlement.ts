import { encodeFunctionData, parseAbiItem } from "viem";
import { within } from "../../async/timeout.ts";
import { describeError } from "../../errors/describe-error.ts";
import type { Ledger } from "../index.ts";
import { CALL_TIMEOUT_MS, type ContractCall, type Label, Reverted } from "../node.ts";
import { RequestError } from "../request-error.ts";
import { readLabels } from "./labels.ts";

/** The Settlement Contract, the tokens that are watched, and the way to ask it. */
export type Settlement = Pick<Ledger, "rpc" | "clock"> & { contract: string; tokens: (Label & { token: string })[] };

/** The chain at its head. Every call is for the same block. */
export type Head = {
  blockNumber: number;
  timestamp(): Promise<number>;
  /** Calls a function that returns only numbers, by default of the Settlement Contract. */
  call(signature: string, args?: unknown[], options?: Partial<ContractCall>): Promise<bigint[] | Reverted>;
};

export async function readSettlement(ledger: Ledger): Promise<Settlement> {
  const { complete, settlementContract: contract, tokens } = await ledger.database.read(async ({ state }) => state);
  if (!complete) throw new RequestError("The ledger has had no checkpoint from the indexer yet", 503);
  if (!contract) throw new RequestError("The indexer's checkpoints name no Settlement Contract", 404);
  const labels = await readLabels(ledger, tokens);
  return { ...ledger, contract, tokens: [...labels].map(([token, label]) => ({ token, ...label })) };
}

/** Runs `work` against the head. Any failure of the node becomes a 503 that says so. */
export function askHead<T>({ rpc, clock, contract }: Settlement, work: (head: Head) => Promise<T>): Promise<T> {
  async function ask(): Promise<T> {
    const block = await rpc.blockNumber();
    return work({
      blockNumber: block,
      timestamp: async () => (await rpc.header(block)).timestamp,
      async call(signature, args = [], options = {}) {
        const data = encodeFunctionData({ abi: [parseAbiItem<string>(`function ${signature}`)], args });
        const [result = "0x"] = await rpc.call([{ to: contract, data, block, ...options }]);
        if (result instanceof Reverted) return result;
        if (result instanceof Error) throw result;
        return Array.from(result.slice(2).matchAll(/.{64}/g), ([word]) => BigInt(`0x${word}`));
      },
    });
  }
  return within(clock, CALL_TIMEOUT_MS, ask).catch((error: unknown) => {
    throw error instanceof RequestError
      ? error
      : new RequestError(`The node cannot be asked: ${describeError(error)}`, 503);
  });
}

/** Gives the first value of a call that must not revert. */
export function numberOf(result: bigint[] | Reverted): bigint {
  if (result instanceof Reverted) throw new RequestError(`The contract refuses the call: ${result.message}`);
  return result[0] ?? 0n;
}

/** The revisions call themselves by one version. Only in B does the base fee depend on the token. */
export async function revisionOf({ call }: Head, token: string): Promise<"A" | "B"> {
  const [a, b] = await Promise.all([call("baseFeeAmount()"), call("baseFeeAmount(address)", [token])]);
  if (Array.isArray(b)) return "B";
  if (Array.isArray(a)) return "A";
  throw new RequestError(`The Settlement Contract has the fee functions of neither known revision: ${b.message}`, 501);
}
