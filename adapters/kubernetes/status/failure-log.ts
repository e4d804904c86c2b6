import type { Logger } from 'pino'
import { ApiError, causeOf, hasStatus } from '../api/api-error.ts'
import { type ApiResource, groupOf } from '../api/paths.ts'

const QUIET_MS = 10 * 60_000

/** Logs each sort of failure now and then, however many objects meet it. */
export class FailureLog {
  readonly #log: Logger
  readonly #message: string
  readonly #loggedAt = new Map<string, number>()

  constructor(log: Logger, message: string) {
    this.#log = log
    this.#message = message
  }

  /** `resource` and `verbs` are what the work needs of RBAC. */
  note(object: string, error: unknown, { apiVersion, plural }: ApiResource, verbs: string): void {
    const sort = error instanceof ApiError ? `${error.status} ${plural}` : 'no answer'
    if (performance.now() < (this.#loggedAt.get(sort) ?? -QUIET_MS) + QUIET_MS) return
    this.#loggedAt.set(sort, performance.now())
    const rule = `{apiGroups: ["${groupOf(apiVersion)}"], resources: [${plural}], verbs: [${verbs}]}`
    const fix = hasStatus(error, 403) ? `; check that this account has the rule ${rule}` : ''
    this.#log.warn({ object, cause: causeOf(error) + fix }, this.#message)
  }
}
