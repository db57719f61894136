-- Drives `aclspv lsp` through Neovim's own client. It plays steps.json and writes what came back to answers.json.

---@class Step
---@field open string|nil a file to edit
---@field replace string[]|nil some text of the current buffer, and what takes its place
---@field request string|nil a method, asked at `line` and `character`
---@field line integer|nil
---@field character integer|nil
---@field at string|nil in the place of those two, some text of one line with `^` where the cursor is
---@field params table|nil more parameters of the request
---@field rename string|nil the new name of what is `at` the cursor. The edits are made and saved

local PATIENCE_MS = 60000

---The version of each file that the server last published diagnostics for.
---@type table<string, integer>
local published = {}

---The last message that the server had shown to the user.
---@type string|nil
local shown_message

local client = vim.lsp.start_client({
  cmd = { vim.env.ACLSPV, "lsp" },
  root_dir = vim.fn.getcwd(),
  flags = { debounce_text_changes = 0 },
  handlers = {
    ["window/showMessage"] = function(_, result)
      shown_message = result.message
    end,
    ["textDocument/publishDiagnostics"] = function(failure, result, context, config)
      vim.lsp.diagnostic.on_publish_diagnostics(failure, result, context, config)
      published[result.uri] = result.version
    end,
  },
})

---What the editor shows, once the server has caught up with the buffer.
---@return table[]
local function diagnostics()
  local buffer = vim.api.nvim_get_current_buf()
  assert(vim.wait(PATIENCE_MS, function()
    local version = published[vim.uri_from_bufnr(buffer)]
    return version ~= nil and version == vim.lsp.util.buf_versions[buffer]
  end, 5), "no diagnostics came")
  return vim.tbl_map(function(shown)
    return { line = shown.lnum, byte = shown.col, message = shown.message }
  end, vim.diagnostic.get(buffer))
end

---@param step Step
---@return table
local function position_of(step)
  if not step.at then
    return { line = step.line or 0, character = step.character or 0 }
  end
  local before, after = step.at:match("^(.*)%^(.*)$")
  for number, line in ipairs(vim.api.nvim_buf_get_lines(0, 0, -1, true)) do
    local start = line:find(before .. after, 1, true)
    if start then
      return { line = number - 1, character = select(2, vim.str_utfindex(line, start - 1 + #before)) }
    end
  end
  error("no line has " .. step.at)
end

---The result of a request, or `{ refused = WHY }`.
---@param method string
---@param step Step
---@param more table
---@return any
local function ask(method, step, more)
  local place = { textDocument = { uri = vim.uri_from_bufnr(0) }, position = position_of(step) }
  local response = vim.lsp.buf_request_sync(0, method, vim.tbl_extend("force", place, more), PATIENCE_MS)[client]
  return response.error and { refused = response.error.message } or response.result or vim.NIL
end

---@param step Step
---@return table
local function rename(step)
  shown_message = nil
  local edit = ask("textDocument/rename", step, { newName = step.rename })
  if edit.refused then
    return edit
  end
  vim.lsp.util.apply_workspace_edit(edit, "utf-16")
  vim.cmd("silent wall")
  return { files = vim.tbl_count(edit.changes), warning = shown_message }
end

---@param step Step
---@return any
local function play(step)
  if step.open then
    vim.cmd("edit " .. vim.fn.fnameescape(step.open))
    vim.lsp.buf_attach_client(vim.api.nvim_get_current_buf(), client)
    return diagnostics()
  elseif step.replace then
    local text = table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), "\n")
    local edited = text:gsub(vim.pesc(step.replace[1]), { [step.replace[1]] = step.replace[2] }, 1)
    vim.api.nvim_buf_set_lines(0, 0, -1, true, vim.split(edited, "\n"))
    return diagnostics()
  elseif step.rename then
    return rename(step)
  end
  return ask(step.request, step, step.params or {})
end

local has_played, answers = pcall(function()
  local all = {}
  for index, step in ipairs(vim.fn.json_decode(vim.fn.readfile("steps.json"))) do
    all[index] = play(step)
  end
  return all
end)
vim.fn.writefile({ vim.fn.json_encode(answers) }, "answers.json")
vim.cmd(has_played and "qall!" or "cquit")
