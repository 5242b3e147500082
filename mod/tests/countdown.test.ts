import { expect, test } from 'claude-code/testing'
import { stage } from './stage'

const PAUSED = { line: 'clearing in {seconds} s', limit: 100_000, left: 10, clear: { ticket: 't', seconds: 10 } }

test('it clears when the time is up, and not before', async ($, on) => {
  const world = stage($, on)
  world.view = PAUSED
  await world.becomes('idle')
  await world.clock.advance(9_900)
  expect(world.commands).toEqual([])
  await world.clock.advance(100)
  expect(world.commands).toEqual(['clear'])
})

test('typing holds it, even if the draft is then deleted', async ($, on) => {
  const world = stage($, on)
  world.view = PAUSED
  await world.becomes('idle')
  world.draft = 'wait'
  await world.clock.advance(500)
  world.draft = ''
  await world.clock.advance(20_000)
  expect(world.commands).toEqual([])
  expect(world.asked).toEqual(['view', 'held'])
})

test('a dialog stops it, and it starts afresh afterwards', async ($, on) => {
  const world = stage($, on)
  world.view = PAUSED
  await world.becomes('idle')
  await world.clock.advance(9_000)
  await world.becomes('waiting')
  await world.clock.advance(60_000)
  await world.becomes('idle')
  await world.clock.advance(9_000)
  expect(world.commands).toEqual([])
  await world.clock.advance(1_000)
  expect(world.commands).toEqual(['clear'])
})

for (const [why, view] of [
  ['withdrawn the ticket', { ...PAUSED, clear: undefined }],
  ['stopped answering', undefined],
] as const) {
  test(`it does not clear once the library has ${why}`, async ($, on) => {
    const world = stage($, on)
    world.view = PAUSED
    await world.becomes('idle')
    world.view = view
    await world.clock.advance(20_000)
    expect(world.commands).toEqual([])
  })
}

test('a clear that changed nothing is not tried again', async ($, on) => {
  const world = stage($, on)
  world.view = PAUSED
  await world.becomes('idle')
  await world.clock.advance(10_000)
  await world.becomes('idle')
  await world.clock.advance(20_000)
  expect(world.commands).toEqual(['clear'])
  expect(world.asked.at(-1)).toBe('held')
})

for (const status of ['busy', 'idle'] as const) {
  test(`it clears after a failed turn that is reported while the session is ${status}`, async ($, on) => {
    const world = stage($, on)
    on('turn.complete', (_$, e) => ({ text: e.answer }))
    await world.becomes(status)
    world.view = PAUSED
    await $.turn.complete({ reason: 'error', answer: '', durationMs: 1, isAborted: false, turnId: 'a' })
    await world.clock.settle()
    if (status === 'busy') {
      await world.clock.advance(20_000)
      expect(world.commands).toEqual([])
      await world.becomes('idle')
    }
    await world.clock.advance(10_000)
    expect(world.commands).toEqual(['clear'])
  })
}

test('an alert is raised', async ($, on) => {
  const world = stage($, on)
  world.view = { line: '', limit: 1, left: 1, alert: 'ralph ended' }
  await world.becomes('idle')
  expect(world.notified).toEqual(['ralph ended'])
})
