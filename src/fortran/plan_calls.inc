! The calls of plans.inc that take lists of entries. Part of module pexch.

integer(c_int) function pexch_plan_create_lists(context, name, sends, recvs, plan) result(status)
    type(pexch_context), intent(in) :: context
    character(*), intent(in) :: name
    type(pexch_index_list), intent(in), target :: sends(:), recvs(:)
    type(pexch_plan), intent(out) :: plan
    status = c_plan_create_lists(context, name, sends, recvs, plan)
end function

integer(c_int) function pexch_plan_update(plan, fields, request) result(status)
    type(pexch_plan), intent(in) :: plan
    type(pexch_field), intent(in), target :: fields(:)
    type(pexch_request), intent(out), optional :: request
    status = c_plan_update(plan, fields, request)
end function

integer(c_int) function pexch_plan_accumulate(plan, fields, op, request) result(status)
    type(pexch_plan), intent(in) :: plan
    type(pexch_field), intent(in), target :: fields(:)
    integer(c_int), intent(in) :: op
    type(pexch_request), intent(out), optional :: request
    status = c_plan_accumulate(plan, fields, op, request)
end function

integer(c_int) function pexch_plan_combine(plan, fields, op, request) result(status)
    type(pexch_plan), intent(in) :: plan
    type(pexch_field), intent(in), target :: fields(:)
    integer(c_int), intent(in) :: op
    type(pexch_request), intent(out), optional :: request
    status = c_plan_combine(plan, fields, op, request)
end function

integer(c_int) function pexch_plan_forward(plan, from, to, request) result(status)
    type(pexch_plan), intent(in) :: plan
    type(pexch_field), intent(in), target :: from(:), to(:)
    type(pexch_request), intent(out), optional :: request
    status = c_plan_forward(plan, from, to, request)
end function

integer(c_int) function pexch_plan_backward(plan, to, from, request) result(status)
    type(pexch_plan), intent(in) :: plan
    type(pexch_field), intent(in), target :: to(:), from(:)
    type(pexch_request), intent(out), optional :: request
    status = c_plan_backward(plan, to, from, request)
end function

integer(c_int) function pexch_plan_accumulate_backward(plan, to, from, op, request) result(status)
    type(pexch_plan), intent(in) :: plan
    type(pexch_field), intent(in), target :: to(:), from(:)
    integer(c_int), intent(in) :: op
    type(pexch_request), intent(out), optional :: request
    status = c_plan_accumulate_backward(plan, to, from, op, request)
end function
