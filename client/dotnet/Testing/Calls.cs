using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Grpc.Core;
using Uiwire.V1;

namespace Uiwire.Testing;

// Aims calls at one phone, and gives a key to each that changes it.
internal sealed class Calls(ChannelBase channel, Lease lease, PhoneOptions options)
{
    private const int MaxMatches = 500;
    // Large enough that the service scales no picture and leaves out no match or step's reply.
    private const int MaxReplyBytes = 64 << 20;
    private static readonly TimeSpan Frame = TimeSpan.FromMilliseconds(16);
    // Null once another call has begun.
    private TimedAction? lastAction;
    private int closeCalls;
    private int pending;

    public ChannelBase Channel => channel;
    public Lease Lease => lease;
    public string LeaseId => lease.LeaseId;
    public PhoneOptions Options => options;
    public UiService.UiServiceClient Ui { get; } = new(channel);
    public DeviceService.DeviceServiceClient Devices { get; } = new(channel);
    public AppService.AppServiceClient Apps { get; } = new(channel);
    public FileService.FileServiceClient Files { get; } = new(channel);
    public TaskService.TaskServiceClient Tasks { get; } = new(channel);
    public Dictionary<string, string> Labels { get; } = new(options.Labels);
    public bool Devtools { get; set; } = options.Devtools;
    public TimeSpan Patience { get; set; } = Retry.Restart;

    // For the end of a test: whether input was sent, the apps opened, and the tasks that failed.
    public bool Acted { get; set; }
    public ConcurrentBag<string> Opened { get; } = [];
    public ConcurrentBag<string> FailedTasks { get; } = [];
    public int CloseCalls => closeCalls;
    public bool IsBusy => Volatile.Read(ref pending) > 0;

    private Evidence Evidence => options.EvidenceFolder == null ? Evidence.Unspecified : Evidence.OnFailure;

    public Task<T> SendAsync<T>(Func<DateTime, AsyncUnaryCall<T>> call) => SendAsync(() => call(Retry.Deadline).ResponseAsync);

    public async Task<T> SendAsync<T>(Func<Task<T>> call)
    {
        lastAction = null;
        Interlocked.Increment(ref pending);
        try
        {
            return await Retry.SendAsync(call, Patience);
        }
        catch (PhoneException error) when (error.TaskId != "")
        {
            FailedTasks.Add(error.TaskId);
            throw;
        }
        finally
        {
            Interlocked.Decrement(ref pending);
        }
    }

    // Reads a stream to its end, and from its start again if it breaks.
    public Task<List<T>> ReadAllAsync<T>(Func<DateTime, AsyncServerStreamingCall<T>> open, TimeSpan longer = default) => SendAsync(async () =>
    {
        using var call = open(Retry.Deadline + longer);
        var messages = new List<T>();
        while (await call.ResponseStream.MoveNext(CancellationToken.None)) messages.Add(call.ResponseStream.Current);
        return messages;
    });

    public async Task<ActResponse> ActAsync(UiAction action, TimeSpan? timeout = null)
    {
        var request = new ActRequest
        {
            Action = action,
            ReadyTimeout = (timeout ?? options.Timeout).ToDuration(),
            IdempotencyKey = Retry.NewKey(),
            LeaseId = LeaseId,
            Labels = { Labels },
            Evidence = Evidence,
            Devtools = Devtools,
        };
        NoteInput(action);
        var mine = new TimedAction(options.Clock.GetTimestamp());
        var reply = await SendAsync(deadline =>
        {
            lastAction = mine;
            return Ui.ActAsync(request, deadline: deadline);
        });
        mine.Returned = options.Clock.GetTimestamp();
        Note(reply.Unverified, reply.Summary, reply.CloseCall);
        return reply;
    }

    // Straight after an action, a capture that the action took may answer.
    public Task<WaitResult> ExpectAsync(Expectation until, TimeSpan? timeout)
    {
        var (action, now) = (Interlocked.Exchange(ref lastAction, null), options.Clock.GetTimestamp());
        // For Idle, an older capture would count a change, or a stillness, from before now.
        var follows = action?.Returned is { } returned && options.Clock.GetElapsedTime(returned, now) <= Frame && until.Condition != Condition.Idle;
        return WaitAsync([until], timeout, follows ? options.Clock.GetElapsedTime(action!.Began, now) : null);
    }

    public async Task<WaitResult> WaitAsync(Expectation[] until, TimeSpan? timeout, TimeSpan? maxAge = null)
    {
        var result = await WaitAsync(
            new() { Until = { until }, Timeout = (timeout ?? options.Timeout).ToDuration(), MaxAge = maxAge.ToDuration(), Evidence = Evidence });
        Note(result.Unverified, result.Summary, result.CloseCall);
        return result;
    }

    // After a restart the wait begins again, with its whole timeout.
    public async Task<WaitResult> WaitAsync(WaitForRequest request)
    {
        (request.LeaseId, request.Devtools) = (LeaseId, Devtools);
        request.Labels.Add(Labels);
        var messages = await ReadAllAsync(deadline => Ui.WaitFor(request, deadline: deadline));
        return messages.LastOrDefault()?.Result ?? throw new PhoneException("the wait ended without a result");
    }

    public async Task<int> CountAsync(Selector selector, TimeSpan? timeout) => (await FindAsync(selector, 1, timeout)).MatchCount;

    public async Task<IReadOnlyList<Element>> FindAsync(Selector selector, TimeSpan? timeout)
    {
        var found = await FindAsync(selector, MaxMatches, timeout);
        if (found.Truncated)
        {
            throw new PhoneException($"only {found.ReturnedCount} of {found.MatchCount} matches could be read", new() { Remedy = "Narrow the locator." });
        }
        return [.. found.Elements];
    }

    public Task<ScreenshotResponse> ScreenshotAsync(ScreenshotRequest request)
    {
        (request.LeaseId, request.Devtools, request.MaxReplyBytes) = (LeaseId, Devtools, MaxReplyBytes);
        return SendAsync(deadline => Ui.ScreenshotAsync(request, deadline: deadline));
    }

    public async Task<BatchResponse> BatchAsync(IEnumerable<Step> steps, TimeSpan? timeout)
    {
        var request = new BatchRequest
        {
            Steps = { steps.Select(step => step.Clone()) },
            Timeout = timeout.ToDuration(),
            MaxReplyBytes = MaxReplyBytes,
            IdempotencyKey = Retry.NewKey(),
            LeaseId = LeaseId,
            Labels = { Labels },
            Evidence = Evidence,
        };
        foreach (var step in request.Steps)
        {
            if (step.Act?.Action is { } action) NoteInput(action);
            if (step.Act is { } act) act.Devtools |= Devtools;
            if (step.WaitFor is { } wait) wait.Devtools |= Devtools;
            if (step.Find is { } find) find.Devtools |= Devtools;
            if (step.Dump is { } dump) dump.Devtools |= Devtools;
            if (step.Map is { } map) map.Devtools |= Devtools;
            if (step.Screenshot is { } screenshot) screenshot.Devtools |= Devtools;
        }
        var reply = await SendAsync(deadline => Ui.BatchAsync(request, deadline: deadline + (timeout ?? TimeSpan.Zero)));
        foreach (var result in reply.Results)
        {
            var unverified = result.Act?.Unverified ?? result.WaitFor?.Unverified ?? result.Find?.Unverified;
            Note(unverified ?? Enumerable.Empty<string>(), result.Summary, result.Act?.CloseCall ?? result.WaitFor?.CloseCall ?? false);
        }
        return reply;
    }

    public void Note(IEnumerable<string> unverified, string summary, bool closeCall = false)
    {
        if (closeCall) Interlocked.Increment(ref closeCalls);
        if (unverified.Any()) options.OnWarning($"Not verified: {string.Join(", ", unverified)} ({summary})");
    }

    private async Task<FindResponse> FindAsync(Selector selector, int limit, TimeSpan? timeout)
    {
        var request = new FindRequest
        {
            Selector = selector,
            Limit = limit,
            MaxReplyBytes = MaxReplyBytes,
            Whole = true,
            Timeout = (timeout ?? options.Timeout).ToDuration(),
            LeaseId = LeaseId,
            Devtools = Devtools,
        };
        var found = await SendAsync(async () => (await Ui.FindAsync(request, deadline: Retry.Deadline)).RequireWhole());
        Note(found.Unverified, $"found {found.MatchCount}");
        return found;
    }

    private void NoteInput(UiAction action)
    {
        Acted = true;
        if ((action.OpenApp?.Package ?? action.OpenUrl?.Package) is { Length: > 0 } package) Opened.Add(package);
    }

    private sealed record TimedAction(long Began)
    {
        public long? Returned { get; set; }
    }
}
