import { setTimeout as sleep } from 'node:timers/promises'

/** The first truthy result of `check`. An error counts as "not yet". */
export async function until<T>(what: string, check: () => T | Promise<T>, timeout = 50_000): Promise<NonNullable<T>> {
  const deadline = Date.now() + timeout
  let cause: unknown
  while (Date.now() < deadline) {
    try {
      const result = await check()
      if (result) return result
    } catch (error) {
      cause = error
    }
    await sleep(50)
  }
  throw new Error(`Gave up waiting until ${what}`, { cause })
}
