# This goes before a launcher's line. A tmux window is started by the server, and
# has the launcher's variable only if the command that opens it is given -e.
tmux() (
	next=command
	for word do
		shift
		set -- "$@" "$word"
		case $next:$word in
		*:\;) next=command ;;
		value:*) next=command ;;
		command:-[cfLST] | command:-[2CDlNuv][cfLST]) next=value ;;
		command:-*) ;;
		command:new | command:neww | command:new-[sw]* | command:splitw | command:split-w* | command:respawn*)
			set -- "$@" -e "GIT_MAIL_LAUNCH=$GIT_MAIL_LAUNCH"
			next=argument
			;;
		*) next=argument ;;
		esac
	done
	command tmux "$@"
)
