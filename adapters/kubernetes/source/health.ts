import type { Logger } from 'pino'
import { family, formatLabels, sample, single } from '../../../ingress/http/exposition.ts'
import type { Mirror } from '../api/mirror.ts'

const MOST_CAUSES = 50

type Watch = readonly [kind: string, mirror: Pick<Mirror<unknown>, 'isCurrent' | 'lastContactAt' | 'size'>]

/** Logs each cause of an outage once, however many watches it stops and however often they retry. */
export class HealthLog {
  readonly #log: Logger
  readonly #causes = new Set<string>()
  readonly #omissions = new Set<string>()

  constructor(log: Logger) {
    this.#log = log
  }

  report(failures: readonly string[], omissions: Iterable<string>, isSynced: boolean): void {
    const meanwhile = isSynced ? 'keeping the last objects' : 'not ready'
    for (const cause of failures) {
      if (isNew(cause, this.#causes)) this.#log.warn({ cause }, `cannot watch the cluster; ${meanwhile}, and retrying`)
    }
    if (failures.length === 0 && this.#causes.size > 0) {
      this.#causes.clear()
      this.#log.info('watching the cluster again')
    }
    for (const cause of omissions) {
      if (isNew(cause, this.#omissions)) this.#log.warn({ cause }, 'running without a kind that cannot be read')
    }
  }
}

function isNew(cause: string, logged: Set<string>): boolean {
  if (logged.has(cause) || logged.size >= MOST_CAUSES) return false
  logged.add(cause)
  return true
}

export function* watchMetrics(watches: readonly Watch[], isCurrent: boolean, waiting: number): Generator<string> {
  function* byKind(suffix: string, help: string, read: (mirror: Watch[1]) => number): Generator<string> {
    const name = `fairlead_kubernetes_${suffix}`
    yield family(name, 'gauge', help)
    for (const [kind, mirror] of watches) yield sample(name, formatLabels({ kind }), read(mirror))
  }

  yield single(
    'fairlead_kubernetes_current',
    'gauge',
    'Whether the cluster is read without failure.',
    Number(isCurrent),
  )
  yield single('fairlead_kubernetes_waiting_changes', 'gauge', 'Changes that are read but not yet served.', waiting)
  yield* byKind('watching', 'Whether the watch of a kind is up to date.', (mirror) => Number(mirror.isCurrent))
  yield* byKind(
    'contact_age_seconds',
    'Since the API server was last heard on a kind; +Inf if never.',
    ({ lastContactAt = Number.NEGATIVE_INFINITY }) => (Date.now() - lastContactAt) / 1000,
  )
  yield* byKind('objects', 'Objects of a kind in the namespaces that are watched.', ({ size }) => size)
}
