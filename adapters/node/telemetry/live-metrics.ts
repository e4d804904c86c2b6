import { family, formatLabels, sample, single } from '../../../ingress/http/exposition.ts'
import type { FollowerStatus } from '../../config-client/follow.ts'

interface LiveObject {
  readonly kind: string
  readonly overrides: boolean
}

/** How a router stands with the config service. */
export function* liveMetrics(status: FollowerStatus, objects: readonly LiveObject[]): Generator<string> {
  const { connected, revision = -1, doubt, lastContactAt = Number.NEGATIVE_INFINITY, saveFailed } = status
  const gauge = (name: string, help: string, value: number | boolean): string =>
    single(`fairlead_live_${name}`, 'gauge', help, Number(value))

  yield gauge('connected', 'Whether the router follows the config service just now.', connected)
  yield gauge('revision', 'The revision that it serves; -1 if none.', revision)
  yield gauge(
    'contact_age_seconds',
    'Since the service was last heard; +Inf if never.',
    (Date.now() - lastContactAt) / 1000,
  )
  yield gauge('store_lost_data', 'Whether the store awaits an admin to restore or confirm it.', doubt !== undefined)
  yield gauge('save_failed', 'Whether the state could not be saved.', saveFailed)
  yield gauge(
    'overrides',
    'Live objects that have the name of a declared one.',
    objects.filter(({ overrides }) => overrides).length,
  )

  yield family('fairlead_live_objects', 'gauge', 'Objects from the config service.')
  for (const [kind, { length }] of Map.groupBy(objects, ({ kind }) => kind)) {
    yield sample('fairlead_live_objects', formatLabels({ kind }), length)
  }
}
