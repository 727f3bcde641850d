import { readFile } from "node:fs/promises";
import { text } from "node:stream/consumers";
import { maxUint256, parseUnits } from "viem";
import { ledgerVariables } from "../config/ledger-variables.ts";
import { loadRpcSecret } from "../config/load-variables.ts";
import { readVariables } from "../config/read-variables.ts";
import { systemClock as clock } from "../lib/async/clock.ts";
import { createScope } from "../lib/async/scope.ts";
import { ConfigError } from "../lib/errors/config-error.ts";
import { describeError } from "../lib/errors/describe-error.ts";
import { typedReference } from "../lib/ledger/http/parameters.ts";
import type { Label } from "../lib/ledger/node.ts";
import { dryRun, parseTransferRequest } from "../lib/ledger/read/dry-run.ts";
import { readFees, readQuote } from "../lib/ledger/read/fees.ts";
import type { Settlement } from "../lib/ledger/read/settlement.ts";
import { RequestError } from "../lib/ledger/request-error.ts";
import { formatAmount, symbolOf } from "../lib/status/format-values.ts";
import { isOpen, settlementsOf, tokensOf, type WatchSet } from "../lib/watch/watch-set.ts";
import { separatorsOf } from "./choose-tokens.ts";
import { discoverWatched } from "./discover-watched.ts";
import { connectRpc } from "./ledger-rpc.ts";
import { report, telemetry } from "./terminal.ts";

type Options = { token?: string; amount?: string; acquirer?: string; dryRun?: string; json?: boolean };

function unitsOf(amount: string, { decimals }: Label): bigint {
  if (decimals === undefined) throw new ConfigError("The token gives no decimals, so --amount has no meaning");
  // parseUnits would round the rest away.
  if (/[1-9]/.test(amount.split(".")[1]?.slice(decimals) ?? ""))
    throw new ConfigError(`--amount has more decimals than the token's ${decimals}`);
  const units = parseUnits(amount, decimals);
  if (units > maxUint256) throw new ConfigError("--amount is more than a token can hold");
  return units;
}

const sourceOf = (answer: { contract: string; revision: string; blockNumber: number }): string =>
  `Settlement Contract ${answer.contract}, of revision ${answer.revision}, at block ${answer.blockNumber}`;

async function printFees(settlement: Settlement, { json }: Options): Promise<void> {
  const fees = await readFees(settlement);
  const lines = fees.tokens.map((at) => {
    const share = at.operatorFeeBps ? ` and ${at.operatorFeeBps} basis points` : "";
    return `  ${symbolOf(at)} ${at.token}: ${formatAmount(at.baseFee, at)}${share}`;
  });
  report(json, fees, [sourceOf(fees), ...lines, "An acquirer's fee comes on top: give --amount and --acquirer."]);
}

async function printQuote(settlement: Settlement, watched: WatchSet, amount: string, options: Options): Promise<void> {
  const [separator] = options.token ? separatorsOf(watched, options.token.trim().toLowerCase()) : [];
  const named = tokensOf(watched).filter((at) => !separator || at.domainSeparator === separator);
  const [token, other] = settlement.tokens.filter((at) => named.some(({ address }) => address === at.token));
  if (!token || other)
    throw new ConfigError(`Give --token: ${settlement.tokens.map((at) => symbolOf(at) || at.token).join(", ")}`);
  const { data: acquirerId, error } = typedReference(16).optional().safeParse(options.acquirer);
  if (error) throw new ConfigError("--acquirer must be 0x and 32 hex digits, or a UUID");
  const found = await readQuote(settlement, { ...token, amount: unitsOf(amount, token), acquirerId });
  report(options.json, found, [
    sourceOf(found),
    `  Amount  ${formatAmount(found.amount, token)}`,
    `  Fee     ${formatAmount(found.fee, token)}`,
    `  Total   ${formatAmount(found.total, token)}, so the permit's value is ${found.total}`,
  ]);
}

async function printDryRun(settlement: Settlement, file: string, { json }: Options): Promise<void> {
  const body = await (file === "-" ? text(process.stdin) : readFile(file, "utf8")).catch((error: unknown) => {
    throw new ConfigError(`--dry-run names a file that cannot be read: ${Object(error).code ?? describeError(error)}`);
  });
  const found = await dryRun(settlement, parseTransferRequest(body));
  report(json, found, [sourceOf(found), found.wouldSucceed ? "It would succeed." : `It would fail. ${found.message}`]);
  process.exitCode = found.wouldSucceed ? 0 : 1;
}

async function ask(options: Options): Promise<void> {
  if (!options.amount && (options.token || options.acquirer))
    throw new ConfigError("--token and --acquirer need --amount");
  await loadRpcSecret();
  const { CEI_CHAIN_ID, CEI_RPC_HTTP_URL } = ledgerVariables;
  const config = readVariables({ CEI_CHAIN_ID, CEI_RPC_HTTP_URL }, process.env);
  const watched = await discoverWatched(0);
  const [open] = settlementsOf(watched).filter(isOpen);
  if (!open) throw new ConfigError("There is no Settlement Contract to ask: the token list names none");
  using scope = createScope();
  const tokens = tokensOf(watched).map((at) => ({
    token: at.address,
    symbol: symbolOf(at),
    decimals: at.decimals ?? undefined,
  }));
  const settlement = { rpc: await connectRpc(config, telemetry, scope.signal), clock, contract: open.address, tokens };
  if (options.dryRun) await printDryRun(settlement, options.dryRun, options);
  else if (options.amount) await printQuote(settlement, watched, options.amount, options);
  else await printFees(settlement, options);
}

/** `cei quote`. It finds the contract in the token list, so it needs no ledger, no indexer and no AWS. */
export const askFees = (options: Options): Promise<void> =>
  ask(options).catch((error: unknown) => {
    throw error instanceof RequestError && error.status === 400 ? new ConfigError(error.message) : error;
  });
