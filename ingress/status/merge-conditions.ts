import type { Condition } from './verdict.ts'

export interface StampedCondition extends Condition {
  readonly observedGeneration?: number
  readonly lastTransitionTime: string
}

export interface Stamp {
  readonly generation: number | undefined
  /** In milliseconds since the Unix epoch. */
  readonly now: number
}

const MAX_CONDITIONS = 8
/** The CRDs allow 32,768, but that many on each of 64 listeners would not fit in etcd. */
const MAX_MESSAGE = 2048

/** The Gateway API leaves these to the controller that serves an object. */
const STANDARD_TYPES: ReadonlySet<string> = new Set([
  'Accepted',
  'Conflicted',
  'InsecureFrontendValidationMode',
  'OverlappingTLSConfig',
  'PartiallyInvalid',
  'Programmed',
  'ResolvedRefs',
  'SupportedVersion',
])

export function mergeConditions(
  present: readonly StampedCondition[] | undefined,
  wanted: readonly Condition[],
  stamp: Stamp,
): StampedCondition[] {
  const isOurs = ({ type }: Condition): boolean =>
    STANDARD_TYPES.has(type) || type.startsWith('fairlead.dev/') || wanted.some((one) => one.type === type)
  return mergeList<StampedCondition, Condition>(present, wanted, {
    limit: MAX_CONDITIONS,
    isOurs,
    matches: (old, one) => old.type === one.type,
    write: (one, old) => stamped(one, old, stamp),
  })
}

function stamped(condition: Condition, old: StampedCondition | undefined, stamp: Stamp): StampedCondition {
  const { type, status, reason, message } = condition
  const lastTransitionTime = old?.status === status ? old.lastTransitionTime : timestamp(stamp.now)
  // A higher generation in `old` is no reason to wait: writes are conditional, so only a restored backup has one.
  const observedGeneration = stamp.generation
  return { type, status, reason, message: clip(message, MAX_MESSAGE), observedGeneration, lastTransitionTime }
}

interface ListRules<Entry, Wanted> {
  readonly limit: number
  isOurs(entry: Entry): boolean
  matches(entry: Entry, wanted: Wanted): boolean
  write(wanted: Wanted, old?: Entry): Entry
}

/** Others' entries stay as and where they are. Ours are rewritten in place, dropped, or added while there is room. */
export function mergeList<Entry, Wanted>(
  present: readonly Entry[] | undefined = [],
  wanted: readonly Wanted[],
  { limit, isOurs, matches, write }: ListRules<Entry, Wanted>,
): Entry[] {
  const unplaced = new Set(wanted)
  const merged = present.flatMap((entry) => {
    if (!isOurs(entry)) return [entry]
    const [match, ...repeats] = [...unplaced].filter((one) => matches(entry, one))
    if (match === undefined) return []
    for (const one of [match, ...repeats]) unplaced.delete(one)
    return [write(match, entry)]
  })
  for (const one of unplaced) {
    if (merged.length < limit && !merged.some((entry) => isOurs(entry) && matches(entry, one))) merged.push(write(one))
  }
  return merged
}

/** To the second, as Kubernetes keeps it. */
export function timestamp(time: number): string {
  return new Date(time).toISOString().replace(/\.\d+Z$/, 'Z')
}

/** The API server would replace half a surrogate pair, and the text would then never read back as written. */
export function clip(text: string, length: number): string {
  return (text.length > length ? `${text.slice(0, length - 1)}…` : text).toWellFormed()
}
