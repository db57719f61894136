-- Drives `aclspv lsp` through Neovim's own client. It plays steps.json and writes what came back to answers.json.

---@class Step
---@field open string|nil a file to edit
---@field replace string[]|nil some text of the current buffer, and what takes its place
---@field request string|nil a method, asked at `line` and `character`
---@field line integer|nil
---@field character integer|nil

local PATIENCE_MS = 60000

---The version of each file that the server last published diagnostics for.
---@type table<string, integer>
local published = {}

local client = vim.lsp.start_client({
  cmd = { vim.env.ACLSPV, "lsp" },
  root_dir = vim.fn.getcwd(),
  flags = { debounce_text_changes = 0 },
  handlers = {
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
  end
  local position = { line = step.line, character = step.character }
  local place = { textDocument = { uri = vim.uri_from_bufnr(0) }, position = position }
  return vim.lsp.buf_request_sync(0, step.request, place, PATIENCE_MS)[client].result or vim.NIL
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
