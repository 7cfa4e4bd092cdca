#!/bin/sh
# Removes a StatefulSet pod's static member from its group, if the pod is not
# coming back. It runs as a sidecar, which gets SIGTERM only when the consumer
# has exited: a consumer that still ran would rejoin.
set -eu
: "${POD_NAME:?is the name of the pod, and its group.instance.id}" "${GROUP:?is the consumer group}"

leave() {
	statefulset=${POD_NAME%-*} ordinal=${POD_NAME##*-}
	# When in doubt the member stays, which costs no more than its session timeout.
	if ! spec=$(timeout 10 kubectl get statefulset "$statefulset" -o 'jsonpath={.spec.ordinals.start}:{.spec.replicas}'); then
		echo "Cannot read the StatefulSet $statefulset: $POD_NAME stays in $GROUP." >&2
		exit 1
	fi
	first=${spec%:*} replicas=${spec#*:}
	first=${first:-0} replicas=${replicas:?is missing from the StatefulSet}
	if [ "$ordinal" -ge "$first" ] && [ "$ordinal" -lt $((first + replicas)) ]; then
		echo "$POD_NAME will be back, and keeps its partitions."
		exit 0
	fi
	exec kgroups --remove-members --group "$GROUP" --member "$POD_NAME" --if-exists --no-backup --reason "scale-down" --timeout 15000
}

trap leave TERM
echo "Waiting for $POD_NAME to stop."
# A trap runs between commands, so none may last long.
while :; do sleep 1; done
