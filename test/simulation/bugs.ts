/** Each is one edit to the real source, made while it is bundled. plant.ts says how `find` is looked for. */
export const BUGS = [
  {
    name: "the cursor moves before the acknowledgement",
    find: "await publish(envelope(heading(topic, epoch), batch), signal);",
    replace:
      "const sent = publish(envelope(heading(topic, epoch), batch), signal); await (batch === batches.at(-1) ? void sent.catch(() => {}) : sent);",
  },
  {
    name: "two publishes are in flight on one topic",
    find: "await publish(envelope(heading(topic, epoch), batch), signal);",
    replace:
      "const sent = publish(envelope(heading(topic, epoch), batch), signal); await (batch === batches.at(-1) ? sent : void sent.catch(() => {}));",
  },
  {
    name: "the high-water mark is not stored before a publish",
    find: "await cursor.update((state) => ({ ...state, tail, checks }));",
    replace: "await 0;",
  },
  {
    name: "the fence is dropped",
    find: "table.put(item, replacing, signal)",
    replace: "table.get(signal).then((now) => table.put(item, now, signal))",
  },
  {
    name: "a deduplication id does not name its records",
    find: "count, after, identities].join(",
    replace: "count, after].join(",
  },
  {
    name: "a deduplication id does not name its epoch",
    find: "[topic, epoch, requestId,",
    replace: "[topic, requestId,",
  },
  {
    name: "a token change applies from the cursor, not from the high-water mark",
    find: "const highWater = highWaterMark(state).number; const",
    replace: "const highWater = state.block.number; const",
  },
  {
    name: "a retraction is not published",
    find: "await publishRetractions(leader); const { block, watched,",
    replace: "const { block, watched,",
  },
  {
    name: "a halt keeps the orphaned records",
    find: "const halted = retractInHalt(",
    replace: "const halted = ((state) => state)(",
  },
  {
    name: "a reorg during a halt is not looked for",
    find: "hasAlerts || (await hasNewReorg(state, signal))",
    replace: "hasAlerts",
  },
  {
    name: "a final block is retracted",
    find: "finalized && finalized.number > known.number ? finalized : known",
    replace: "known",
  },
  {
    name: "an alert is forgotten before it is sent",
    find: "const errors = await Promise.all(",
    replace: "const errors = []; void Promise.all(",
  },
  {
    name: "what the Settlement Contract missed is not made good",
    find: "hasGap ? rewind(next, since, now) : next",
    replace: "next",
  },
  {
    name: "an unknown event of the Settlement Contract is dropped",
    find: "!ADMINISTRATIVE_EVENTS.has(selector)",
    replace: "false",
  },
  {
    name: "an answer has no payments while no Settlement Contract is listed",
    find: "endOf(entry) === end",
    replace: "false",
  },
  {
    name: "a query is answered above the cursor",
    find: "if (toBlock <= number) return state;",
    replace: "return state;",
  },
  {
    name: "a reorg between a publish and its cursor write is missed",
    find: "withBlock([highWaterMark(state)],",
    replace: "withBlock([],",
  },
  {
    name: "a block is read before it is confirmed",
    find: "{ ...config, isAuthentic }",
    replace: "{ ...config, isAuthentic, depth: config.depth > 0 ? config.depth - 1 : config.depth }",
  },
  {
    name: "a header is believed without its hash",
    find: "hashesTo(header.fields, header.hash)",
    replace: "true",
  },
  {
    name: "receipts are believed without their root",
    find: "checks.receiptsRoot ? splitByRoot",
    replace: "false ? splitByRoot",
  },
  {
    name: "receipts that no root covers are not cross-checked",
    find: "if (areSame(watched, claimed.toSorted(inChainOrder), numbered)) return watched;",
    replace: "return watched;",
  },
  {
    name: "a receipt's own log index is believed",
    find: "of logsIn(receipt)) { logIndex++;",
    replace: "of logsIn(receipt)) { logIndex = Number(log.logIndex);",
  },
  {
    name: "a receipt's own transaction hash is believed",
    find: "transactionOf(receipt) !== hashes[index]",
    replace: "false",
  },
  {
    name: "a backend on an abandoned branch is believed",
    find: "if (broken) { for (const number of numbers)",
    replace: "if (false) { for (const number of numbers)",
  },
  {
    name: "blocks are not tied to the cursor's hash",
    find: "load(from, parentHash)",
    replace: "load(from, null)",
  },
  {
    name: "standard reads blocks near the tip by range",
    find: "tip.confirmed() - NEAR_TIP;",
    replace: "tip.confirmed();",
  },
  {
    name: "standard always believes a log's own timestamp",
    find: "selfConsistent(sorted, ends, last) ?",
    replace: "true ?",
  },
  {
    name: "one provider makes a quorum",
    find: "!differ(a, b)).length >= quorum",
    replace: "!differ(a, b)).length >= 1",
  },
  {
    name: "a provider's error is logged with its key",
    find: "transport.redact(report)",
    replace: "report",
  },
  {
    name: "reading runs ahead without bound",
    find: "if (index > 0 && !planner.hasRoom(",
    replace: "if (false && !planner.hasRoom(",
  },
  {
    name: "a segment is served after a reorg has replaced it",
    find: "if (replaced === undefined) return found;",
    replace: "return found;",
  },
  {
    name: "a segment is served for a token that it did not watch",
    find: "=> stored.contracts[address] === role);",
    replace: "=> true);",
  },
  {
    name: "a segment is served without its checksum",
    find: "if (keyOf(segment, body) !== segment.key) return undefined;",
    replace: "",
  },
  {
    name: "a lease never expires",
    find: "lease.expiresAt > clock.now()",
    replace: "true",
  },
];
