import { expect, onTestFinished, test, vi } from 'vitest'
import { LiveState } from '../../adapters/config-client/live-state.ts'

function preparedBy(prepare) {
  const calls = []
  const note = (step, changes) => calls.push(`${step} ${[...changes.keys()]}`)
  const consumer = {
    prepare: (changes) => note('prepare', changes) && prepare(),
    apply: (changes) => note('apply', changes) && [],
    trial: (changes) => note('trial', changes) && [],
  }
  const state = new LiveState(consumer, { error: (_, message) => calls.push(message) })
  onTestFinished(() => state.close())
  return { state, calls }
}

const put = (id, more) => [{ id, entry: { id, ...more } }]

test('with nothing to prepare, a change is applied at once', () => {
  const { state, calls } = preparedBy(() => undefined)
  expect(state.advance({ revision: 1 }, put('a'))).toEqual([])
  expect(calls).toEqual(['prepare a', 'apply a'])
})

test('changes, trials and expiries each wait for their turn', async () => {
  vi.useFakeTimers({ toFake: ['Date', 'setTimeout', 'clearTimeout'] })
  onTestFinished(() => vi.useRealTimers())
  let fetching = null
  const { state, calls } = preparedBy(() => fetching?.promise)
  state.advance({ revision: 1 }, put('brief', { expiresAt: Date.now() + 10 }))
  calls.length = 0

  fetching = Promise.withResolvers()
  state.advance({ revision: 2 }, put('a'))
  vi.advanceTimersByTime(10)
  const tried = state.trial(put('b'))
  expect([calls, state.head]).toEqual([['prepare a'], { revision: 1 }])
  fetching.resolve()
  await tried
  expect(calls).toEqual(['prepare a', 'apply a', 'prepare brief', 'apply brief', 'prepare b', 'trial b'])
  expect(state.head).toEqual({ revision: 2 })
})

test('a change goes ahead if its preparation fails', async () => {
  const { state, calls } = preparedBy(() => Promise.reject(new Error('the API server is down')))
  await state.advance({ revision: 1 }, put('a'))
  expect(calls).toEqual(['prepare a', 'cannot fetch what a live change refers to', 'apply a'])
})
