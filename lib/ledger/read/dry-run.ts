import { maxUint256 } from "viem";
import * as z from "zod";
import { describeIssues, typedHex } from "../../consumer/index.ts";
import { formatAmount, formatTime } from "../../status/format-values.ts";
import { RequestError } from "../request-error.ts";
import type { Answers } from "./answers.ts";
import { askHead, type Head, numberOf, revisionOf, type Settlement } from "./settlement.ts";

const UINT = "must be a whole number below 2^256, as decimal or hex text";

const uint = z
  .union(
    [
      z
        .string()
        .trim()
        .regex(/^(\d{1,78}|0x[\da-fA-F]{1,64})$/, UINT),
      z.int(UINT).min(0, UINT),
    ],
    UINT,
  )
  .transform((given) => BigInt(given))
  .refine((value) => value <= maxUint256, UINT);

const signature = z.object({
  v: uint
    .refine((v) => [0n, 1n, 27n, 28n].includes(v), "must be 27 or 28, or 0 or 1")
    .transform((v) => (v < 27n ? v + 27n : v)),
  r: typedHex(32),
  s: typedHex(32),
});

export const transferRequest = z
  .object({
    payWithPermitParams: z.object({
      token: typedHex(20),
      beneficiary: typedHex(20),
      ref: typedHex(32),
      permitParams: z.object({ owner: typedHex(20), spender: typedHex(20), value: uint, nonce: uint, deadline: uint }),
    }),
    payWithPermitSig: signature,
    permitSig: signature,
  })
  .describe("The `TransferRequest` of FPSF-SS-001. `payloadId` and the signatures' `hash` are not needed.");

type TransferRequest = z.output<typeof transferRequest>;
type Verdict = Pick<Answers["dryRun"], "reason" | "message">;

const TRANSFER_WITH_PERMIT =
  "transferWithPermit(address, address, uint256, uint256, uint8, bytes32, bytes32, uint8, bytes32, bytes32, address, bytes32)";

/** No message repeats the text, which has signatures. */
export function parseTransferRequest(text: string): TransferRequest {
  let json: unknown;
  try {
    json = JSON.parse(text.trim());
  } catch {
    throw new RequestError("The payment is not JSON: give a TransferRequest");
  }
  const { data, error } = transferRequest.safeParse(json);
  if (error) throw new RequestError(describeIssues(error));
  return data;
}

/** The specification gives a revert no data, so the usual causes are looked up. */
async function explain(head: Head, settlement: Settlement, request: TransferRequest): Promise<Verdict | undefined> {
  const { token, permitParams } = request.payWithPermitParams;
  const { owner, spender, value, nonce, deadline } = permitParams;
  const ofOwner = (getter: string): Promise<bigint | undefined> =>
    head
      .call(`${getter}(address)`, [owner], { to: token })
      .then(numberOf)
      .catch(() => undefined);
  const [now, next = nonce, balance = value] = await Promise.all([
    head.timestamp(),
    ofOwner("nonces"),
    ofOwner("balanceOf"),
  ]);
  const label = settlement.tokens.find((at) => at.token === token);

  if (nonce < next)
    return { reason: "nonceUsed", message: `Nonce ${nonce} has been used: the owner's next is ${next}` };
  if (deadline <= now) return { reason: "expired", message: `The permit expired at ${formatTime(Number(deadline))}` };
  if (nonce > next) return { reason: "nonceAhead", message: `The nonce is ${nonce}, but the owner's next is ${next}` };
  if (spender !== settlement.contract)
    return { reason: "wrongSpender", message: "The permit's spender is not the Settlement Contract" };
  if (balance >= value) return undefined;
  const message = `The owner has ${formatAmount(balance, label)}, and the payment takes ${formatAmount(value, label)}`;
  return { reason: "insufficientBalance", message };
}

/** Runs the payment by `eth_call`, which changes nothing. */
export const dryRun = (settlement: Settlement, request: TransferRequest): Promise<Answers["dryRun"]> =>
  askHead(settlement, async (head) => {
    const { token, beneficiary, ref, permitParams } = request.payWithPermitParams;
    const { owner, value, deadline } = permitParams;
    const revision = await revisionOf(head, token);
    if (revision === "B") {
      const error =
        "The Settlement Contract is of revision B, and a dry run knows only revision A's transferWithPermit";
      throw new RequestError(error, 501);
    }
    const signatures = [request.permitSig, request.payWithPermitSig].flatMap(({ v, r, s }) => [v, r, s]);
    const [outcome, parts] = await Promise.all([
      head.call(TRANSFER_WITH_PERMIT, [token, owner, value, deadline, ...signatures, beneficiary, ref], {
        isTransaction: true,
      }),
      head.call("breakdownTransferAmount(uint256, bytes16)", [value, `0x${ref.slice(-32)}`]),
    ]);
    const [amount, fee] = Array.isArray(parts) ? parts.map(String) : [];
    const answer = { blockNumber: head.blockNumber, contract: settlement.contract, revision, amount, fee };
    if (Array.isArray(outcome)) return { ...answer, wouldSucceed: true };
    const verdict = (await explain(head, settlement, request)) ?? { reason: "reverted", message: outcome.message };
    return { ...answer, wouldSucceed: false, ...verdict };
  });
