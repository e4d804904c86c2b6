import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { LiveState } from '../../adapters/config-client/live-state.ts'
import { tempFolder } from '../support/cli.ts'
import { follow, route, startService } from './rig.ts'

const HOUR = 3_600_000

function useFakeTimers(options) {
  vi.useFakeTimers(options)
  onTestFinished(() => vi.useRealTimers())
}

test('overrides expire with the service down, also in a router that restarts', async () => {
  const service = await startService()
  const stateDir = tempFolder().path
  await service.apply([route('a')])
  await service.apply([route('a', 'v2'), route('b', 'v2')], 'ttl=1h')
  const first = follow(service, { stateDir })
  await first.started
  await first.close()
  await service.stop('SIGKILL')

  useFakeTimers({ toFake: ['Date'] })
  const [{ expiresAt }] = JSON.parse(readFileSync(join(stateDir, 'live-state.json'), 'utf8')).entries
  vi.setSystemTime(expiresAt - 200)
  const early = follow(service, { stateDir, sourceTimeout: 1 })
  await early.started
  expect(early.routes()).toEqual({ a: 'v2', b: 'v2' })
  vi.setSystemTime(expiresAt)
  await expect.poll(early.routes).toEqual({ a: 'v1' })

  const late = follow(service, { stateDir, sourceTimeout: 1 })
  await late.started
  expect([late.routes(), late.applied.length]).toEqual([{ a: 'v1' }, 1])
})

test('each override expires at its own time, and a renewed one at its new time', () => {
  useFakeTimers()
  const served = new Map()
  const apply = (changes) => {
    for (const [id, entry] of changes) entry ? served.set(id, entry) : served.delete(id)
    return []
  }
  const state = new LiveState({ apply }, { error: expect.fail })
  const put = (id, ttl) => state.advance({}, [{ id, entry: { id, expiresAt: Date.now() + ttl } }])
  const after = (time) => vi.advanceTimersByTime(time) && [...served.keys()].sort()

  put('slow', HOUR)
  put('quick', 100)
  put('renewed', 50)
  put('renewed', 200)
  expect(after(99)).toEqual(['quick', 'renewed', 'slow'])
  expect(after(1)).toEqual(['renewed', 'slow'])
  expect(after(100)).toEqual(['slow'])
  // The wall clock jumps, as on a machine that was suspended.
  vi.setSystemTime(Date.now() + HOUR)
  expect(after(10_000)).toEqual([])
  expect(vi.getTimerCount()).toBe(0)
})
