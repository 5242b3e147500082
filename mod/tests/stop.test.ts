import { expect, mock, test } from 'claude-code/testing'
import { stage } from './stage'

test("only contextmd's own feedback is folded, and the model still gets all of it", async ($, on) => {
  stage($, on)
  const session = mock.session(on)
  on('classic.Stop', () => ({ additionalContext: ['theirs\nand more', 'contextmd: ralph 1/50\nthe output\nin full'] }))

  const result = await $.classic.Stop({ stop_hook_active: false })
  expect(result.additionalContext).toEqual(['theirs\nand more', 'contextmd: ralph 1/50'])
  expect(session.appended().map((row) => row.message.content)).toEqual([
    [{ type: 'text', text: 'the output\nin full' }],
  ])
})
