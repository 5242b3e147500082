import { expect, test } from 'claude-code/testing'
import { stage } from './stage'

const SKIP = { below: 50_000, compacts_at: 167_000, except: ['CronCreate'] }
const QUIET = { line: '', limit: 100_000, left: 90, skip: SKIP }
const HEARD = { skipped: false, hasFacts: true }
const SKIPPED = { skipped: true, hasFacts: false }

test('the hook is skipped only once the library has allowed it, and only until the turn ends', async ($, on) => {
  const world = stage($, on)
  on('turn.complete', () => ({ text: '' }))
  world.view = QUIET
  await world.step()
  await world.step()
  expect(world.steps).toEqual([HEARD, SKIPPED])
  expect(world.asked).toEqual(['view'])
  await $.turn.complete({ answer: '', durationMs: 1, isAborted: false, turnId: 'a', reason: 'answer' })
  expect(world.files.size).toBe(0)
})

test('the hook runs again though its flag cannot be removed', async ($, on) => {
  const world = stage($, on)
  world.view = QUIET
  world.removalIsRefused = true
  await world.becomes('idle')
  await world.step()
  world.tokens = 50_000
  await world.step()
  expect(world.steps).toEqual([SKIPPED, HEARD])
})

test('the hook runs when the mod itself fails', async ($, on) => {
  const world = stage($, on)
  world.view = QUIET
  await world.becomes('idle')
  await world.step()
  world.usageFails = true
  await world.step()
  expect(world.steps).toEqual([SKIPPED, { skipped: false, hasFacts: false }])
})

type World = ReturnType<typeof stage>
const REASONS: Record<string, (world: World) => Promise<void>> = {
  'the count is reached': (world) => Object.assign(world, { tokens: 50_000 }).step(),
  'the compaction point has moved': (world) => Object.assign(world, { compactsAt: 67_000 }).step(),
  'a result is large': (world) => world.step('Bash', 'x'.repeat(40_000)),
  'the library named the tool': (world) => world.step('CronCreate'),
}
for (const [reason, step] of Object.entries(REASONS)) {
  test(`the hook runs when ${reason}`, async ($, on) => {
    const world = stage($, on)
    world.view = QUIET
    await world.becomes('idle')
    await step(world)
    expect(world.steps).toEqual([HEARD])
  })
}

test('the hook runs when the time that the library allowed is up', async ($, on) => {
  const world = stage($, on)
  world.view = { ...QUIET, heartbeat_seconds: 0 }
  await world.becomes('idle')
  await world.step()
  expect(world.steps).toEqual([HEARD])
})

test('the hook runs when the usage quota has moved', async ($, on) => {
  const world = stage($, on)
  on('session.measure', (_$, e) => ({ changed: e.changed }))
  world.view = QUIET
  await world.becomes('idle')
  await $.session.measure({ context: { window: 200_000 }, rateLimits: [], changed: ['rateLimits'] })
  await world.step()
  expect(world.steps).toEqual([HEARD])
})

test('while the library does not answer, the hook gets every step as if there were no mod', async ($, on) => {
  const world = stage($, on)
  world.view = undefined
  await world.becomes('idle')
  await world.step()
  expect(world.steps).toEqual([{ skipped: false, hasFacts: false }])
})
