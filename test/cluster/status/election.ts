import { expect, onTestFinished, test } from 'vitest'
import { connect } from '../../../adapters/kubernetes/api/client.ts'
import { elect } from '../../../adapters/kubernetes/leader/elect.ts'
import { until } from '../support/until.ts'
import { recordingLog, startRelay } from './support.ts'

const QUICK = { leaseMs: 2000, renewMs: 1500, retryMs: 100 }
/** No test lasts long enough for this to expire. */
const LASTING = { leaseMs: 600_000, renewMs: 500_000, retryMs: 100 }

export function electionCases(cluster) {
  async function stand(name, identity, { history = [], timings = LASTING, kubeconfig = cluster.kubeconfig } = {}) {
    const client = await connect({ kubeconfig })
    const { lines, log } = recordingLog()
    const election = elect(client, { namespace: 'default', name, identity, timings, log }, (term) => {
      history.push(`${identity} leads`)
      term.addEventListener('abort', () => history.push(`${identity} stops`))
    })
    onTestFinished(() => election.close().then(() => client.close()))
    return Object.assign(election, { lines, leads: () => until(`${identity} leads`, () => election.isLeader()) })
  }

  test('one of several leads, and hands over on closing with no wait for expiry', async () => {
    const history = []
    const all = await Promise.all(['a', 'b', 'c'].map((identity) => stand('handover', identity, { history })))
    const first = await until('one leads', () => all.find((one) => one.isLeader()))
    expect([...first.metrics()].join('')).toContain('\nfairlead_leader 1\n')
    await first.close()
    await until('another leads', () => all.some((one) => one.isLeader()))
    const { spec } = await cluster.get('Lease', 'default/handover')
    const was = history[0][0]
    expect(history).toEqual([`${was} leads`, `${was} stops`, `${spec.holderIdentity} leads`])
    expect(spec.leaseTransitions).toBe(1)
  })

  test('a leader that is cut off stops before another starts, and stands again', async () => {
    const history = []
    const relay = await startRelay(cluster)
    const a = await stand('stall', 'a', { history, timings: QUICK, kubeconfig: relay.kubeconfig })
    await a.leads()
    const b = await stand('stall', 'b', { history })
    relay.become('stalled')
    await b.leads()
    relay.become('open')
    await b.close()
    await a.leads()
    // On a busy machine, a may have missed a renewal before that.
    expect(history.slice(-5)).toEqual(['a leads', 'a stops', 'b leads', 'b stops', 'a leads'])
  })

  test("a holder's clock decides nothing", async () => {
    const held = (name, renewTime, leaseDurationSeconds) => ({
      apiVersion: 'coordination.k8s.io/v1',
      kind: 'Lease',
      metadata: { name },
      spec: { holderIdentity: 'other', renewTime, leaseDurationSeconds },
    })
    await cluster.apply([
      held('slow', '2001-01-01T00:00:00.000000Z', 600),
      held('fast', '2101-01-01T00:00:00.000000Z', 1),
    ])
    const [patient, successor] = [await stand('slow', 'a'), await stand('fast', 'a')]
    await successor.leads()
    expect(patient.isLeader()).toBe(false)
  })

  test('a leader stops when its Lease is taken, and makes it anew when it is deleted', async () => {
    const a = await stand('taken', 'a')
    await a.leads()
    await cluster.delete('Lease', 'default/taken')
    await until('the Lease is back', () => cluster.get('Lease', 'default/taken'))
    await cluster.patch('Lease', 'default/taken', { spec: { holderIdentity: 'other' } })
    await until('a has stopped', () => !a.isLeader())
    await a.close()
    expect((await cluster.get('Lease', 'default/taken')).spec.holderIdentity).toBe('other')
  })

  test('a missing RBAC rule is named once, and granting it is enough', async () => {
    const namespace = await cluster.createNamespace()
    const a = await stand('rbac', 'a', { kubeconfig: await cluster.kubeconfigFor(`${namespace}/default`) })
    await until('it complains', () => a.lines.length > 0)
    await cluster.kubectl('create', 'role', 'leases', '-n', 'default', '--verb=get,create,update', '--resource=leases')
    const account = `--serviceaccount=${namespace}:default`
    await cluster.kubectl('create', 'rolebinding', 'leases', '-n', 'default', '--role=leases', account)
    await a.leads()
    expect(a.lines.flatMap(({ cause }) => cause ?? [])).toEqual([expect.stringContaining('resources: [leases]')])
  })
}
