# Completion of stowage for fish. The program finds the candidates; nothing here is evaluated.

function __stowage_complete
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l token (commandline --current-token --cut-at-cursor)
    set -l typed (string unescape -- "$token")
    set -l flag (string match --regex -- '^--[^=]+=' "$typed")
    set -l program (string replace --regex -- '^~/' "$HOME/" $words[1])
    set -e words[1]
    type --query -- $program; or return
    set -l answer ($program __complete $words "$typed" 2>/dev/null)

    switch "$answer[-1]"
        case :0
            # For a command that it does not know, fish offers files, after "--flag=" too.
            complete --do-complete "__stowage_no_such_command $token"
        case :16
            complete --do-complete "__stowage_no_such_command $token" | string match -- '*/'
        case ':*'
            set -e answer[-1]
            for candidate in $answer
                printf '%s%s\n' "$flag" $candidate
            end
    end
end

for program in stowage kubectl-stowage
    complete --command $program --erase
    complete --command $program --no-files --arguments '(__stowage_complete)'
end
