(* One Pegwright cycle for each rising edge of Run, in IEC 61131-3 Structured Text. This sample has never been run.
   Have the PLC's Modbus client write Holding to address 0, and read Status from input register 0, at least every 100 ms. *)
FUNCTION_BLOCK PegwrightCycle
VAR_INPUT
    Run, Halt, Acknowledge, Connected : BOOL;
    Job : UINT;
    Status : ARRAY[0..9] OF UINT;
END_VAR
VAR_OUTPUT
    Holding : ARRAY[0..3] OF UINT;  (* command, request, job, heartbeat *)
    Busy, Good, Bad : BOOL;
    Error : UINT;
END_VAR
VAR
    RunEdge, HaltEdge, AcknowledgeEdge : R_TRIG;
    Beat : TON;
    Phase : INT;  (* 0 at rest, 1 first request, 2 resetting, 3 running *)
    Command, ResultsBefore : UINT;
    Send : BOOL;
END_VAR

RunEdge(CLK := Run);
HaltEdge(CLK := Halt);
AcknowledgeEdge(CLK := Acknowledge);
Beat(IN := NOT Beat.Q, PT := T#200MS);
IF Beat.Q THEN
    Holding[3] := Holding[3] MOD 30000 + 1;
END_IF;

Send := FALSE;
IF NOT Connected THEN
    Holding[0] := 0;  (* so that nothing begins when the link returns *)
    Phase := 0;
ELSIF HaltEdge.Q THEN
    Command := 3; Send := TRUE; Phase := 0;
ELSIF Status[1] = Holding[1] THEN  (* the last request has been answered *)
    IF Phase >= 2 AND (Status[2] <> 0 OR Status[0] = 2 OR Status[0] = 9) THEN  (* refused, Stopped or Aborted *)
        Error := SEL(Status[2] <> 0, Status[7], Status[2]);
        Bad := TRUE; Phase := 0;
    END_IF;
    CASE Phase OF
    0:  IF AcknowledgeEdge.Q AND Status[0] = 9 THEN
            Command := 9; Send := TRUE;  (* Clear *)
        ELSIF RunEdge.Q THEN
            Good := FALSE; Bad := FALSE; Error := 0;
            Command := 0; Send := TRUE; Phase := 1;  (* a first request is refused, so spend one *)
        END_IF;
    1:  Command := 1; Send := TRUE; Phase := 2;  (* Reset *)
    2:  IF Status[0] = 4 THEN
            ResultsBefore := Status[5]; Holding[2] := Job;
            Command := 2; Send := TRUE; Phase := 3;  (* Start *)
        END_IF;
    3:  IF Status[0] = 17 AND Status[5] <> ResultsBefore THEN
            Good := Status[6] = 1; Bad := NOT Good; Error := Status[9]; Phase := 0;
        END_IF;
    END_CASE;
END_IF;

IF Send THEN
    Holding[0] := Command;
    Holding[1] := Holding[1] MOD 65535 + 1;
END_IF;
Busy := Phase <> 0;
END_FUNCTION_BLOCK
