import { useMutation, useQueryClient, type UseMutationResult } from '@tanstack/react-query';
import { taskKey } from '../task/use-task.js';

/** A command counts as under way until the page shows what came of it, so that it cannot be pressed twice. */
export function useCommand(taskId: string): UseMutationResult<unknown, Error, () => Promise<unknown>> {
  const queries = useQueryClient();
  return useMutation({
    mutationFn: (send) => send(),
    onSettled: () => queries.invalidateQueries({ queryKey: taskKey(taskId) }),
  });
}
