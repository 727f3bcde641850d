import { zeroAddress } from "viem";
import { RequestError } from "../request-error.ts";
import type { Answers } from "./answers.ts";
import { askHead, numberOf, revisionOf, type Settlement } from "./settlement.ts";

export type QuoteQuestion = { token: string; amount: bigint; acquirerId?: string | undefined };

const NO_ACQUIRER = "0x".padEnd(34, "0");

/** The operator's fees, as the contract's getters give them. An acquirer's share shows in a quote. */
export const readFees = (settlement: Settlement): Promise<Answers["fees"]> =>
  askHead(settlement, async (head) => {
    const { contract, tokens } = settlement;
    const revision = await revisionOf(head, tokens[0]?.token ?? zeroAddress);
    const asked = { blockNumber: head.blockNumber, contract, revision };
    const get = async (signature: string, ...args: string[]): Promise<string> =>
      String(numberOf(await head.call(signature, args)));
    if (revision === "A") {
      const [baseFee, maxAcquiringFee] = await Promise.all([get("baseFeeAmount()"), get("maxAcquiringFee()")]);
      return { ...asked, tokens: tokens.map((token) => ({ ...token, baseFee })), maxAcquiringFee };
    }
    const rows = tokens.map(async (at) => ({
      ...at,
      baseFee: await get("baseFeeAmount(address)", at.token),
      operatorFeeBps: await get("operatorFeeBps(address)", at.token),
    }));
    return { ...asked, tokens: await Promise.all(rows) };
  });

/** The fee is the contract's own figure, since the specification leaves its unit and rounding open. */
export function readQuote(settlement: Settlement, question: QuoteQuestion): Promise<Answers["quote"]> {
  const { token, amount, acquirerId = NO_ACQUIRER } = question;
  const { contract, tokens } = settlement;
  return askHead(settlement, async (head) => {
    const listed = tokens.find((at) => at.token === token);
    if (!listed) throw new RequestError(`token ${token} has never been watched`);
    const revision = await revisionOf(head, token);
    const asked = { blockNumber: head.blockNumber, contract, revision, ...listed, acquirerId, amount: String(amount) };
    if (revision === "A") {
      const fee = numberOf(await head.call("calculateFees(uint256, bytes16)", [amount, acquirerId]));
      return { ...asked, fee: String(fee), total: String(amount + fee) };
    }
    const result = await head.call("calculateFees(address, uint256, bytes16)", [token, amount, acquirerId]);
    const operatorFee = numberOf(result);
    const [, acquiringFee = 0n, total] = Array.isArray(result) ? result : [];
    // The order of the three values is published only in an example.
    if (total !== amount + operatorFee + acquiringFee)
      throw new RequestError("The contract's calculateFees gives values that do not add up to its total", 501);
    const parts = { operatorFee: String(operatorFee), acquiringFee: String(acquiringFee) };
    return { ...asked, fee: String(operatorFee + acquiringFee), total: String(total), ...parts };
  });
}
