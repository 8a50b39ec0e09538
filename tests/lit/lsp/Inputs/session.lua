-- Edits k.rk, asks the server about it, and prints what Neovim makes of the answers.
local published, status = 0, nil
local client = vim.lsp.start_client({
  cmd = { "rudac", "lsp" },
  flags = { debounce_text_changes = 0 },
  on_exit = function(code) status = code end,
  handlers = {
    ["textDocument/publishDiagnostics"] = function(...)
      vim.lsp.diagnostic.on_publish_diagnostics(...)
      published = published + 1
    end,
  },
})

local function say(what, text) io.stdout:write(what .. ": " .. text:gsub("\n", "|") .. "\n") end

local function checked(change)
  local before = published
  change()
  assert(vim.wait(60000, function() return published > before end, 5))
  return vim.diagnostic.get(0)
end

local function type_line(text)
  return checked(function() vim.api.nvim_buf_set_lines(0, 10, 11, true, { text }) end)
end

-- With the cursor on the last character of `text` in that line.
local function ask(method, line, text, more)
  local _, column = vim.fn.getline(line):find(text, 1, true)
  vim.api.nvim_win_set_cursor(0, { line, column - 1 })
  local params = vim.tbl_extend("force", vim.lsp.util.make_position_params(), more or {})
  return vim.lsp.buf_request_sync(0, "textDocument/" .. method, params, 60000)[client].result
end

local function place(location)
  return vim.fn.fnamemodify(vim.uri_to_fname(location.uri), ":t") .. ":" .. location.range.start.line + 1
end

local function labels(items) return vim.tbl_map(function(item) return item.label end, items) end

local function session()
  say("clean", tostring(#checked(function() vim.lsp.buf_attach_client(0, client) end)))
  local mistake = type_line("    x[0] = true; x[1] = scaled;")[1]
  say("unsaved", mistake.lnum + 1 .. ":" .. mistake.col + 1 .. " " .. mistake.message)
  type_line("    x[0] = max(scaled, 1.0);")
  say("hover local", ask("hover", 11, "scal").contents.value)
  say("hover function", ask("hover", 9, "are").contents.value)
  say("definition", place(ask("definition", 9, "are")))
  say("definition in the stdlib", place(ask("definition", 11, "ma")))
  local references = ask("references", 10, "size.w", { context = { includeDeclaration = true } })
  say("references", table.concat(vim.fn.sort(vim.tbl_map(place, references)), " "))
  type_line("    x[0] = max(size. ")
  say("members", table.concat(vim.fn.sort(labels(ask("completion", 11, "size. "))), " "))
  type_line("    sc ")
  local names = labels(ask("completion", 11, "sc "))
  local has = function(name) return tostring(vim.tbl_contains(names, name)) end
  say("names", has("scaled") .. " " .. has("twice") .. " " .. has("ABSOLUTE_POS"))
  type_line("    x[0] = size.area( ")
  local help = ask("signatureHelp", 11, "( ")
  local signature = help.signatures[1]
  local range = signature.parameters[help.activeParameter + 1].label
  say("signature", signature.label .. " at " .. signature.label:sub(range[1] + 1, range[2]))
  type_line("x [0]=max( scaled,1.0 ) ;")
  say("symbols", table.concat(vim.tbl_map(function(symbol) return symbol.name end, ask("documentSymbol", 1, "u")), " "))
  vim.lsp.util.apply_text_edits(ask("formatting", 1, "u"), vim.api.nvim_get_current_buf(), "utf-16")
  say("formatted", "<" .. vim.fn.getline(11) .. ">")
  vim.lsp.stop_client(client)
  vim.wait(60000, function() return status end, 5)
  say("exit", tostring(status))
end

local ok, problem = pcall(session)
if not ok then say("failed", problem) end
vim.cmd("qall!")
