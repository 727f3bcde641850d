import * as z from "zod";
import { paymentsVariables } from "../config/payments-variables.ts";
import { readVariables } from "../config/read-variables.ts";
import { list } from "../config/variables.ts";
import { wirePayments } from "../config/wire-payments.ts";
import { subscriptionIn } from "../lib/consumer/from-environment.ts";
import { createHandler } from "../lib/consumer/index.ts";
import { followChain } from "../lib/payments/chain/follow-chain.ts";
import { MONEY_TYPES } from "../lib/payments/chain/incoming.ts";
import { createWatchList } from "../lib/payments/store/watch-list.ts";

const { payments, count } = wirePayments(process.env);
const { CEI_PAYMENTS_FINALITY_DEPTH } = paymentsVariables;
const own = {
  CEI_PAYMENTS_FINALITY_DEPTH,
  CEI_PAYMENTS_CHAIN: z.string(),
  CEI_PAYMENTS_TYPES: list(z.enum(MONEY_TYPES)),
};
const config = readVariables(own, process.env);

/** Follows one chain. The watch list is loaded by an instance's first invocation, and then only brought up to date. */
export const handler = createHandler({
  ...followChain(payments, createWatchList(payments.table, payments.clock), {
    prefix: config.CEI_PAYMENTS_CHAIN,
    recordTypes: config.CEI_PAYMENTS_TYPES,
    finalityDepth: config.CEI_PAYMENTS_FINALITY_DEPTH,
    onHeldUp: () => count("HeldUp"),
  }),
  subscription: subscriptionIn(process.env),
});
