import { createScope } from "../lib/async/scope.ts";
import { ConfigError } from "../lib/errors/config-error.ts";
import { describeError } from "../lib/errors/describe-error.ts";
import type { Logger } from "../lib/status/telemetry.ts";

/** Runs a service until SIGTERM or SIGINT, logs how it has ended, and sets the exit code. */
export async function runService(
  name: string,
  log: Logger,
  serve: (stop: AbortSignal) => Promise<void>,
): Promise<void> {
  using stop = createScope();
  for (const signal of ["SIGTERM", "SIGINT"]) process.on(signal, () => stop.end());
  try {
    await serve(stop.signal);
  } catch (error) {
    // A stop cuts short whatever was under way, which is no failure.
    if (!stop.signal.aborted) {
      log.error(`${name} cannot go on`, { error: describeError(error) });
      process.exitCode = error instanceof ConfigError ? 2 : 1;
      return;
    }
  }
  log.info("Stopped");
}
