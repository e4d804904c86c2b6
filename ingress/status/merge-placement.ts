import type { Cause, Condition, Placement, Verdict } from './verdict.ts'

type Placeable = Extract<Verdict, { of: 'class' | 'gateway' | 'listenerSet' }>

/** A verdict, less what its placement denies. A ListenerSet's placement is its Gateway's. */
export function placed(verdict: Placeable, { refusal, pending }: Placement): Placeable {
  const obstacle = refusal ?? pending
  if (!obstacle) return verdict
  if (verdict.of === 'class') return { ...verdict, conditions: deny(verdict.conditions, { Accepted: refusal }) }

  const because = (reason: string): Cause => ({ reason, message: obstacle.message })
  const listeners = verdict.listeners.map((listener) => ({
    ...listener,
    conditions: deny(listener.conditions, { Programmed: because(refusal ? 'Invalid' : 'Pending') }),
  }))
  if (verdict.of === 'listenerSet') {
    const causes = { Accepted: refusal && because('ParentNotAccepted'), Programmed: because('ParentNotProgrammed') }
    return { ...verdict, listeners, conditions: deny(verdict.conditions, causes) }
  }
  return {
    ...verdict,
    listeners,
    conditions: deny(verdict.conditions, { Accepted: refusal, Programmed: refusal ? because('Invalid') : pending }),
    attachedListenerSets: refusal ? 0 : verdict.attachedListenerSets,
  }
}

/** What is already false keeps its own cause. */
function deny(conditions: readonly Condition[], causes: Readonly<Record<string, Cause | undefined>>): Condition[] {
  return conditions.map((condition) => {
    const cause = causes[condition.type]
    return cause && condition.status !== 'False' ? { type: condition.type, status: 'False', ...cause } : condition
  })
}
