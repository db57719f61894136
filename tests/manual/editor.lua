-- Loads a page's settings, opens a faulty kernel, and waits for the language server to complain about it.

local settings = table.concat(vim.fn.readfile("example.lua"), "\n")
local chunk = assert(load(settings))

-- nvim-dap is a plug-in that Neovim does not bring, so its settings are only compiled.
if not settings:find('require("dap")', 1, true) then
  chunk()
  vim.fn.writefile({ "kernel void k(void) { missing; }" }, "faulty.cl")
  vim.cmd("edit faulty.cl")
  assert(vim.wait(60000, function()
    return #vim.diagnostic.get(0) > 0
  end))
end
vim.cmd("quitall!")
