# PowerShell completion for kgroups

Register-ArgumentCompleter -Native -CommandName kgroups, kgroups.exe -ScriptBlock {
    param($word, $command, $cursor)
    $length = $cursor - $command.Extent.StartOffset
    $program = Get-Command -CommandType Application -ErrorAction Ignore -Name $command.GetCommandName(), kgroups | Select-Object -First 1
    # The line is never evaluated.
    $env:KGROUPS_LINE = $command.Extent.Text.PadRight($length).Substring(0, $length)
    try { $head, $replies = & $program __complete powershell 2>$null } finally { $env:KGROUPS_LINE = $null }
    $kind, $lead = $head -split ' ', 2
    # With no result PowerShell offers file names, and with an empty one nothing.
    if ($kind -eq 'files') { return }
    if (-not $replies) { return '' }
    foreach ($reply in $replies) {
        $name, $description = $reply -split "`t", 2
        if (-not $description) { $description = $name }
        $text = $lead + $name
        # After a comma, PowerShell replaces only the last item of the list.
        if ($word -notmatch ',') { $text = ($lead -replace '^.*,') + $name }
        if ($text -notmatch '^(--[a-z-]+=?)?([A-Za-z][\w,-]*)?$') {
            $text = "'" + [Management.Automation.Language.CodeGeneration]::EscapeSingleQuotedStringContent($text) + "'"
        }
        [Management.Automation.CompletionResult]::new($text, $name, 'ParameterValue', $description)
    }
}
