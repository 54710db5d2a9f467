import { setTimeout as sleep } from "node:timers/promises";

/** Only a failing test waits this long. */
export const patience = Number(process.env.E2E_PATIENCE_SECONDS ?? 90) * 1000;

/** Gives the first value of look that is truthy. */
export async function until<T>(what: string, look: () => T | Promise<T>): Promise<NonNullable<T>> {
  const deadline = Date.now() + patience;
  for (let pause = 10; Date.now() < deadline; pause = Math.min(2 * pause, 200)) {
    const value = await look();
    if (value) return value;
    await sleep(pause);
  }
  throw new Error(`gave up waiting for ${what}`);
}
